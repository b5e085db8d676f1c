package web

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// To links to a path in this cluster. Pairs are the names and values of parameters.
func (r *request) To(path string, pairs ...string) string {
	params := url.Values{}
	if len(r.Clusters) > 1 {
		params.Set("cluster", string(r.Current.Cluster))
	}
	return address(path, params, pairs)
}

// Here links to this page with some parameters changed, and on its first page
// unless they say otherwise. An empty value removes one.
func (r *request) Here(pairs ...string) string {
	params := maps.Clone(r.params)
	params.Del("page")
	return address(r.URL.EscapedPath(), params, pairs)
}

func address(path string, params url.Values, pairs []string) string {
	for pair := range slices.Chunk(pairs, 2) {
		params.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(params, func(_ string, values []string) bool { return values[0] == "" })
	if len(params) == 0 {
		return path
	}
	return path + "?" + params.Encode()
}

// During is To, keeping this page's period.
func (r *request) During(path string, pairs ...string) string {
	return r.To(path, append([]string{"since", r.periodParam(), "until", r.Param("until")}, pairs...)...)
}

func (r *request) periodParam() string {
	if r.Param("since") == "" && r.Param("until") == "" {
		return defaultPeriod
	}
	return r.Param("since")
}

// about links to the page of an id, which may hold any characters.
func (r *request) about(folder string, id text, pairs ...string) string {
	if id == "." || id == ".." || id == "/" { // a browser or the router would resolve these, however escaped
		return r.To(folder, append(pairs, "id", string(id))...)
	}
	return r.To(folder+url.PathEscape(string(id)), pairs...)
}

// Application, Container, Pipeline, Node and MLJob link to a thing's page.
func (r *request) Application(id text) string { return r.about("/applications/", id) }
func (r *request) Container(id text) string   { return r.about("/containers/", id) }
func (r *request) Pipeline(id text) string    { return r.about("/pipelines/", id) }
func (r *request) Node(host text) string      { return r.about("/nodes/", host) }
func (r *request) MLJob(id text) string       { return r.about("/ml/", id) }

// JSON links to this page's data.
func (r *request) JSON() string {
	path := strings.Replace(r.URL.EscapedPath(), "/jobhistory/job/", "/ml/", 1)
	if path == "/" {
		path = "/overview"
	}
	if path == "/sql" && r.Param("q") == "" {
		return apiPrefix + "/sql?q=SHOW+TABLES"
	}
	return address(apiPrefix+path, maps.Clone(r.params), nil)
}

// link is a name that leads somewhere, or nowhere if URL is empty.
type link struct {
	Text, URL string
	Current   bool
}

// Sections is the navigation.
func (r *request) Sections() (sections []link) {
	for _, s := range []link{
		{Text: "Overview", URL: "/"}, {Text: "Applications", URL: "/applications"}, {Text: "Pipelines", URL: "/pipelines"},
		{Text: "Nodes", URL: "/nodes"}, {Text: "Opportunistic", URL: "/opportunistic"}, {Text: "ML jobs", URL: "/ml"},
		{Text: "Reports", URL: "/reports"}, {Text: "SQL", URL: "/sql"},
	} {
		sections = append(sections, link{s.Text, r.To(s.URL), r.URL.Path == s.URL || strings.HasPrefix(r.URL.Path, s.URL+"/")})
	}
	return sections
}

// Periods are the usual choices of time range.
func (r *request) Periods() (periods []link) {
	for _, since := range []string{"1h", "6h", "24h", "7d", "30d", everything} {
		periods = append(periods, link{since, r.Here("since", since, "until", ""), r.periodParam() == since && r.Param("until") == ""})
	}
	return periods
}

// Others returns the parameters that a form with the named fields must carry along.
func (r *request) Others(fields ...string) url.Values {
	params := maps.Clone(r.params)
	maps.DeleteFunc(params, func(name string, _ []string) bool { return name == "page" || slices.Contains(fields, name) })
	return params
}

// heading is the head of a column that can be sorted by.
type heading struct {
	link
	Order   string // as aria-sort spells it
	Numeric bool
}

// Sort returns a column's head. Key has a minus if the first click should descend.
func (r *request) Sort(label, key string) heading {
	column, numeric := strings.CutPrefix(key, "-")
	h := heading{Order: "none", Numeric: numeric && !strings.HasSuffix(column, "_at")}
	switch r.Param("sort") {
	case column:
		h.Order, key = "ascending", "-"+column
	case "-" + column:
		h.Order, key = "descending", column
	}
	h.link = link{Text: label, URL: r.Here("sort", key)}
	return h
}

// WebURL returns t if a browser may follow it, and else nothing: it came from a log.
func (t text) WebURL() string {
	if u, err := url.Parse(string(t)); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return string(t)
}

// Run links to a pipeline's page with one run chosen.
func (r *request) Run(pipeline, run text) string {
	return r.about("/pipelines/", pipeline, "run", string(run))
}
