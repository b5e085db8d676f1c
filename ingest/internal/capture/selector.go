package capture

import (
	"fmt"
	"regexp"
	"strings"

	"yarnscope/schemas"
)

// Selector chooses containers. The zero value chooses all.
type Selector struct {
	container   schemas.ContainerID
	application schemas.ApplicationID
	ending      string // of an application's id
}

var idEnding = regexp.MustCompile(`^\d+_\d+$`)

// ParseSelector reads the id of an application, a MapReduce job or a container,
// or the last digits of an application's, such as 1458_0042.
func ParseSelector(text string) (Selector, error) {
	id := strings.Replace(text, "job_", "application_", 1)
	if application, length := schemas.ScanApplicationID(id); length > 0 && length == len(id) {
		return Selector{application: application}, nil
	}
	if container, length := schemas.ScanContainerID(text); length > 0 && length == len(text) {
		return Selector{container: container}, nil
	}
	if idEnding.MatchString(text) {
		return Selector{ending: text}, nil
	}
	return Selector{}, fmt.Errorf("%q is not the id of an application, job or container, such as application_1700000000000_0042; no shell reads it, so leave out any grep", text)
}

func (s Selector) selects(id schemas.ContainerID) bool {
	switch {
	case s.ending != "":
		return strings.HasSuffix(id.Application.String(), s.ending)
	case !s.application.IsZero():
		return s.application == id.Application
	}
	return s.container.Application.IsZero() || s.container == id
}
