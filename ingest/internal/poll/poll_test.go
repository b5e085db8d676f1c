package poll

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	s "yarnscope/schemas"
)

// A rig steps a poller's rounds by hand, on a clock of its own.
type rig struct {
	*testing.T
	now     time.Time
	pollers []*Poller
}

func newRig(t *testing.T, options Options) *rig {
	r := &rig{T: t, now: time.UnixMilli(1700000900000)}
	options.Interval, options.Now, options.Health = time.Millisecond, func() time.Time { return r.now }, func(string, error) {}
	if options.Timeout == 0 {
		options.Timeout = time.Minute
	}
	if options.MaxReply == 0 {
		options.MaxReply = 1 << 20
	}
	r.pollers = New(options)
	return r
}

// try runs one round of a poller.
func (r *rig) try(poller int) (*s.Batch, error) {
	var batch s.Batch
	return &batch, r.pollers[poller].round(r.Context(), &batch, func() error { return nil })
}

func (r *rig) round(poller int) *s.Batch {
	r.Helper()
	batch, err := r.try(poller)
	if batch.RejectInvalid(); err != nil || len(batch.Rejects) > 0 {
		r.Fatal(err, batch.Rejects)
	}
	return batch
}

func serve(t *testing.T, handler http.HandlerFunc) *url.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
}

// said returns the values of one attribute, by the sequence of their applications.
func said(batch *s.Batch, attribute s.Attribute) string {
	var values []string
	for _, fact := range batch.Facts {
		if fact.Attribute == attribute && fact.Text != "" {
			values = append(values, fmt.Sprintf("%d=%s", fact.Subject.Application.Sequence, fact.Text))
		} else if fact.Attribute == attribute {
			values = append(values, fmt.Sprintf("%d=%d", fact.Subject.Application.Sequence, fact.Number))
		}
	}
	return strings.Join(values, " ")
}

func expect[Value comparable](t *testing.T, got, want Value) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

const nodeBeans = `{"beans":[{"name":"Hadoop:service=NodeManager,name=NodeManagerMetrics","AvailableGB":8}]}`

func TestNonsenseIsAProblemThatHoldsNoSecret(t *testing.T) {
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, strings.ReplaceAll(body, "QUERY", r.URL.RawQuery))
		}
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"a page":     {text("<html>QUERY</html>"), "the reply is not"},
		"other JSON": {text(`{"error":"QUERY"}`), "the reply is not"},
		"nothing":    {text(""), "the reply is not"},
		"too much":   {text(strings.Repeat(" ", 2000)), "--poll-max-reply"},
		"a refusal":  {func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.RawQuery, http.StatusUnauthorized) }, "401"},
		"a hang":     {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "--poll-timeout"},
		"a hang-up":  {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			address := serve(t, c.handler)
			address.User, address.RawQuery = url.UserPassword("secret", "secret"), "token=secret"
			options := Options{RM: []*url.URL{address}, JMX: []*url.URL{address}, Timeline: address, MaxReply: 1000}
			if name == "a hang" {
				options.Timeout = 20 * time.Millisecond
			}
			r := newRig(t, options)
			for i, p := range r.pollers {
				batch, err := r.try(i)
				if shown := fmt.Sprint(p.source, err); !strings.Contains(shown, c.want) || strings.Contains(shown, "secret") || batch.Len() > 0 {
					t.Errorf("%s, with %d events", shown, batch.Len())
				}
			}
		})
	}
}

func TestAnOutageIsReportedAndOutlasted(t *testing.T) {
	var up atomic.Bool
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, nodeBeans)
	})
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var last s.Source
	err := newRig(t, Options{JMX: []*url.URL{address}, Host: "here"}).pollers[0].Run(ctx, func(batch *s.Batch) error {
		for _, source := range batch.Sources {
			if last = source; strings.Contains(source.Problem, "502") {
				up.Store(true)
			} else if source.LastEventAt != 0 {
				stop()
			}
		}
		batch.Reset()
		return nil
	})
	expect(t, err, nil)
	expect(t, last, s.Source{Host: "here", Name: address.String() + "/jmx", Format: "jmx", ReportedAt: last.ReportedAt, LastEventAt: 1700000900000, Followed: true})
}

func TestTLSAndPasswords(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "sesame" && r.FormValue("user.name") == "ann" && r.URL.Path == "/gateway/jmx" {
			fmt.Fprint(w, nodeBeans)
		}
	}))
	defer server.Close()
	pages := []*url.URL{{Scheme: "https", User: url.UserPassword("ann", "sesame"), Host: server.Listener.Addr().String(), Path: "/gateway/jmx", RawQuery: "user.name=ann"}}
	if _, err := newRig(t, Options{JMX: pages}).try(0); !strings.Contains(fmt.Sprint(err), "certificate") {
		t.Errorf("an unknown authority gives %v", err)
	}
	authorities := x509.NewCertPool()
	authorities.AddCert(server.Certificate())
	expect(t, len(newRig(t, Options{JMX: pages, TLS: &tls.Config{RootCAs: authorities}}).round(0).Metrics), 1)
}
