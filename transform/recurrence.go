package transform

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"yarnscope/schemas"
)

// Recurrences decides which run of which pipeline an application belongs to.
// The zero value has no rules.
type Recurrences struct{ rules []rule }

type rule struct {
	name, user, queue *regexp.Regexp
	pipeline, run     string
}

// NewRecurrences compiles rules, of which the first that matches applies.
func NewRecurrences(rules []schemas.RecurrenceRule) (*Recurrences, error) {
	r := &Recurrences{}
	for i, given := range rules {
		if given.Pipeline == "" {
			return nil, fmt.Errorf("recurrence rule %d names no pipeline", i+1)
		}
		var patterns [3]*regexp.Regexp
		for j, text := range []string{given.Name, given.User, given.Queue} {
			if _, err := regexp.Compile(text); err != nil {
				return nil, fmt.Errorf("recurrence rule %d: %w", i+1, err)
			}
			whole, err := regexp.Compile(`(?s)^(?:` + cmp.Or(text, ".*") + `)$`)
			if err != nil {
				return nil, fmt.Errorf("recurrence rule %d: %w", i+1, err)
			}
			patterns[j] = whole
		}
		r.rules = append(r.rules, rule{patterns[0], patterns[1], patterns[2], given.Pipeline, given.Run})
	}
	return r, nil
}

// of tries the rules, then the timeline's flow tags, then the name. Both
// results are empty while none of those is known.
func (r *Recurrences) of(a *schemas.ApplicationRow) (pipeline, run string) {
	for _, rule := range r.rules {
		if pipeline, run := rule.apply(a); pipeline != "" {
			return pipeline, cmp.Or(run, a.ApplicationID)
		}
	}
	pipeline, run = splitName(a.Name)
	if pipeline = cmp.Or(tagValue(a.Tags, "TIMELINE_FLOW_NAME_TAG"), pipeline); pipeline == "" {
		return "", ""
	}
	return pipeline, cmp.Or(tagValue(a.Tags, "TIMELINE_FLOW_RUN_ID_TAG"), run, a.ApplicationID)
}

func (r rule) apply(a *schemas.ApplicationRow) (pipeline, run string) {
	groups := r.name.FindStringSubmatchIndex(a.Name)
	if groups == nil || !r.user.MatchString(a.UserName) || !r.queue.MatchString(a.Queue) {
		return "", ""
	}
	return string(r.name.ExpandString(nil, r.pipeline, a.Name, groups)), string(r.name.ExpandString(nil, r.run, a.Name, groups))
}

func tagValue(tags, key string) string {
	for tag := range strings.SplitSeq(tags, ",") {
		if name, value, _ := strings.Cut(tag, ":"); strings.EqualFold(name, key) {
			return value
		}
	}
	return ""
}

const separators = "-_.:/#@ "

var (
	// A UUID; or a number of four digits or more with the groups that continue
	// it as a date and time, and any day and month before it.
	varyingPart = regexp.MustCompile(`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}` +
		`|(?:\d\d[-./]\d\d[-./]|\b\d\d?[./]\d\d?[./])?\d{4,}(?:[-_.:/T+]\d+| \d\d:\d\d)*Z?`)
	finalCounter  = regexp.MustCompile(`^(.*?[^-_.:/#@ ])[-_.:/#@ ]+(\d+(?:[-./]\d\d?[-./]\d\d?|[.:]\d+)?)$`)
	emptyBrackets = strings.NewReplacer("()", "", "[]", "")
)

// splitName takes the varying parts out of a name. A short number varies only
// at the very end of a name that has no other: "(Stage-1)" and the 2 of
// "load-2026-03-01-step-2" are parts of their pipelines.
func splitName(name string) (pipeline, run string) {
	var fixed strings.Builder
	var parts []string
	kept := 0
	for _, match := range varyingPart.FindAllStringIndex(name, -1) {
		start, end := match[0], match[1]
		const shortestInWord = 6 // the 1024 of "x1024" or "1024MB" is no counter
		if end-start < shortestInWord && (isLetterAt(name, start-1) || isLetterAt(name, end)) {
			continue
		}
		fixed.WriteString(strings.TrimRight(name[kept:start], separators))
		parts, kept = append(parts, name[start:end]), end
	}
	if len(parts) == 0 {
		if groups := finalCounter.FindStringSubmatch(name); groups != nil {
			return groups[1], groups[2]
		}
		return name, ""
	}
	fixed.WriteString(name[kept:])
	if pipeline = strings.Trim(emptyBrackets.Replace(fixed.String()), separators); pipeline == "" {
		return name, ""
	}
	return pipeline, strings.Join(parts, "-")
}

func isLetterAt(text string, i int) bool {
	return i >= 0 && i < len(text) && (text[i]|0x20)-'a' < 26
}
