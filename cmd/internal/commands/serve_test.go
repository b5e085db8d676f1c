package commands

import (
	"errors"
	"testing"

	"yarnscope/cmd/internal/cli"
)

func TestPagesBeyondLoopbackNeedASecretOrConsent(t *testing.T) {
	for address, refused := range map[string]bool{"": false, "[::1]:9998": false, ":9998": true, "0.0.0.0:9998": true, "192.0.2.1:9998": true} {
		s := new(cli.Settings)
		s.Listen = address
		if _, err := pagePolicy(s); errors.As(err, new(cli.UsageError)) != refused {
			t.Errorf("%q: %v", address, err)
		}
		s.Web.NoAuth = true
		if _, err := pagePolicy(s); err != nil {
			t.Errorf("%q with --web-no-auth: %v", address, err)
		}
	}
}
