// Package chart draws time series and Gantt charts as inline SVG.
//
// The size of a drawing follows its pixels, not its data. Names stay text, and
// colours are classes that the page's style sheet defines. Times are in UTC.
package chart

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
	"time"

	"yarnscope/schemas"
)

// Span is the horizontal extent of a chart.
type Span struct{ From, To schemas.Millis }

// Unit is what a vertical axis measures.
type Unit int

// The units.
const (
	Count Unit = iota
	MB
	Percent
	Seconds
)

// scale returns the multiple of u that suits a value, and its suffix.
func (u Unit) scale(value float64) (float64, string) {
	switch value = math.Abs(value); {
	case u == MB && value >= 1<<20:
		return 1 << 20, " TB"
	case u == MB && value >= 1<<10:
		return 1 << 10, " GB"
	case u == MB:
		return 1, " MB"
	case u == Percent:
		return 1, "%"
	case u == Seconds && value >= 3*3600:
		return 3600, " h"
	case u == Seconds && value >= 3*60:
		return 60, " min"
	case u == Seconds:
		return 1, " s"
	}
	return 1, ""
}

// Format writes a value to about three digits.
func (u Unit) Format(value float64) string {
	size, suffix := u.scale(value)
	value /= size
	digits := 0
	for limit := 100.0; math.Abs(value) < limit && digits < 2; limit /= 10 {
		digits++
	}
	return trimmed(value, digits) + suffix
}

func trimmed(value float64, digits int) string {
	power := math.Pow10(digits)
	return strconv.FormatFloat(math.Round(value*power)/power, 'f', -1, 64)
}

// tickStep returns a round step that reaches most in at most five.
func (u Unit) tickStep(most float64) float64 {
	size, _ := u.scale(most)
	rough := most / size / 5
	if u == Count {
		rough = max(rough, 1)
	}
	power := math.Pow10(int(math.Floor(math.Log10(rough))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= rough {
			return factor * power * size
		}
	}
	return 10 * power * size
}

const (
	second schemas.Millis = 1000
	minute                = 60 * second
	hour                  = 60 * minute
	day                   = 24 * hour
)

var roundSteps = []schemas.Millis{
	100, 200, 500, second, 2 * second, 5 * second, 10 * second, 15 * second, 30 * second,
	minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
	hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day,
}

// Step returns the smallest round period that cuts s into at most so many parts.
func (s Span) Step(parts int) schemas.Millis {
	least := (s.To - s.From) / schemas.Millis(parts)
	for _, step := range roundSteps {
		if step >= least {
			return step
		}
	}
	return (least/(7*day) + 1) * 7 * day
}

// Widths of a chart that fills the page, and of one that shares a row.
const (
	Full = 1200
	Half = 580
)

const (
	leftMargin, rightMargin = 64.0, 14.0
	topMargin, bottomMargin = 10.0, 24.0
)

// canvas is an SVG with a time axis.
type canvas struct {
	strings.Builder
	span          Span
	width, height float64
	elapsed       bool // the axis counts from a start, and is no clock
}

func (c *canvas) printf(format string, arguments ...any) { fmt.Fprintf(c, format, arguments...) }

func (c *canvas) x(at schemas.Millis) float64 {
	share := float64(at-c.span.From) / float64(c.span.To-c.span.From)
	return leftMargin + max(0, min(1, share))*(c.width-leftMargin-rightMargin)
}

func (c *canvas) bottom() float64 { return c.height - bottomMargin }

// begin writes the caption and legend, and opens the SVG. The script reads
// data-zoom to turn a drag into a range.
func (c *canvas) begin(title string, legend []legendEntry, zoom bool) {
	c.span.To = max(c.span.To, c.span.From+second)
	c.printf(`<figure class="chart"><figcaption><b>%s</b><ul class="legend">`, html.EscapeString(title))
	for _, entry := range legend {
		c.printf(`<li><i class="%s"></i>%s</li>`, entry.class, html.EscapeString(entry.name))
	}
	c.printf(`</ul></figcaption><svg viewBox="0 0 %.0f %.0f" role="group" aria-label="%s"`, c.width, c.height, html.EscapeString(title))
	if zoom {
		c.printf(` data-zoom="%d %d %.0f %.0f"`, c.span.From, c.span.To, leftMargin, c.width-rightMargin)
	}
	c.WriteString(">")
	c.timeAxis()
}

func (c *canvas) end() string { return c.String() + "</svg></figure>" }

type legendEntry struct{ name, class string }

func (c *canvas) timeAxis() {
	step := c.span.Step(int(c.width / 72))
	for at := (c.span.From + step - 1) / step * step; at <= c.span.To; at += step {
		x := c.x(at)
		c.printf(`<path class="grid" d="M%.1f %.0fV%.0f"/>`, x, topMargin, c.bottom()+4)
		if x < c.width-26 {
			c.printf(`<text x="%.1f" y="%.0f" text-anchor="middle">%s</text>`, x, c.height-6, c.tickLabel(at, step))
		}
	}
	name := "UTC"
	if c.elapsed {
		name = "elapsed"
	}
	c.printf(`<text class="unit" x="0" y="%.0f">%s</text>`, c.height-6, name)
}

func (c *canvas) tickLabel(at, step schemas.Millis) string {
	layout := "15:04"
	switch {
	case c.elapsed:
		size, suffix := Seconds.scale(float64(step) / 1000 * 3)
		return trimmed(float64(at)/1000/size, 1) + suffix
	case step > 14*day:
		layout = time.DateOnly
	case at%day == 0:
		layout = "Jan 2"
	case step < second:
		layout = "15:04:05.0"
	case step < minute:
		layout = time.TimeOnly
	}
	return at.Time().UTC().Format(layout)
}

func (c *canvas) moment(at schemas.Millis) string {
	if c.elapsed {
		return "after " + Seconds.Format(float64(at)/1000)
	}
	return at.Time().UTC().Format("Jan 2 15:04:05 UTC")
}
