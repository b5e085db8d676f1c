package schemas

// Scope is the kind of subject that an Attribute belongs to.
type Scope uint8

// The scopes, which are the top two bits of an Attribute.
const (
	ApplicationScope Scope = iota
	AttemptScope
	ContainerScope
)

const scopeShift = 6

// Preference is an attribute's type, and which of two equally trusted values wins.
type Preference uint8

// The zero Preference marks an unknown attribute.
const (
	EarliestTime Preference = iota + 1
	LatestTime
	LeastNumber
	GreatestNumber
	LongestText // then the first in byte order; so a whole record beats its beginning
)

// IsTime reports whether values are Millis.
func (p Preference) IsTime() bool { return p == EarliestTime || p == LatestTime }

// Scope returns the kind of subject that a describes.
func (a Attribute) Scope() Scope { return Scope(a >> scopeShift) }

// Slot returns a's position within its scope, from 1.
func (a Attribute) Slot() int { return int(a & (1<<scopeShift - 1)) }

// Attribute returns the attribute at a slot of s.
func (s Scope) Attribute(slot int) Attribute { return Attribute(s)<<scopeShift | Attribute(slot) }

// Preference returns how a's values compete, or 0 if a is unknown.
func (a Attribute) Preference() Preference { return preferences[a] }

var preferences = [256]Preference{
	AppName:            LongestText,
	AppUser:            LongestText,
	AppQueue:           LongestText,
	AppType:            LongestText,
	AppTags:            LongestText,
	AppState:           GreatestNumber,
	AppFinalStatus:     LongestText,
	AppDiagnostics:     LongestText,
	AppCallerContext:   LongestText,
	AppSubmittedAt:     EarliestTime,
	AppSubmissionSeen:  GreatestNumber,
	AppAcceptedAt:      EarliestTime,
	AppRunningAt:       EarliestTime,
	AppFinishedAt:      EarliestTime,
	AppEndedAt:         EarliestTime,
	AppSeenAliveAt:     LatestTime,
	AppRMMemorySeconds: GreatestNumber,
	AppRMVCoreSeconds:  GreatestNumber,

	AttemptStartedAt:    EarliestTime,
	AttemptRegisteredAt: EarliestTime,
	AttemptFinishedAt:   EarliestTime,
	AttemptFinalState:   LongestText,
	AttemptExitStatus:   LeastNumber,
	AttemptMLJob:        LongestText,
	AttemptMaster:       LeastNumber,

	ContainerAllocatedAt:            EarliestTime,
	ContainerAcquiredAt:             EarliestTime,
	ContainerReleasedAt:             EarliestTime,
	ContainerReleasedFrom:           LongestText,
	ContainerReleasedAs:             LongestText,
	ContainerCreatedAt:              EarliestTime,
	ContainerLocalizationStartedAt:  EarliestTime,
	ContainerLocalizationFinishedAt: EarliestTime,
	ContainerStartedAt:              EarliestTime,
	ContainerPausedAt:               EarliestTime,
	ContainerResumedAt:              LatestTime,
	ContainerFinishedAt:             EarliestTime,
	ContainerFinishedAs:             LongestText,
	ContainerExitStatus:             LeastNumber,
	ContainerDiagnostics:            LongestText,
	ContainerHost:                   LongestText,
	ContainerNodePort:               LeastNumber,
	ContainerNodeHTTPAddress:        LongestText,
	ContainerPriority:               LeastNumber,
	ContainerQueue:                  LongestText,
	ContainerNodeLabel:              LongestText,
	ContainerMemoryMB:               GreatestNumber,
	ContainerVCores:                 GreatestNumber,
	ContainerOtherResources:         LongestText,
	ContainerExecutionType:          LongestText,
	ContainerLocality:               LongestText,
	ContainerML:                     LongestText,
}
