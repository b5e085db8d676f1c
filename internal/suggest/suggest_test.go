package suggest

import (
	"slices"
	"testing"
)

func TestNear(t *testing.T) {
	names := []string{"waste", "nodes", "daily-etl", "daily-etl", "daily-etl-eu", "FraudDetection", "数据清洗"}
	for name, want := range map[string][]string{
		"wsate":            {"waste"},
		"node":             {"nodes"},
		"dailyetl":         {"daily-etl"},
		"etl":              {"daily-etl", "daily-etl-eu"},
		"frauddetection-7": {"FraudDetection"},
		"数据清理":             {"数据清洗"},
		"billing":          nil,
		"":                 nil,
	} {
		if got := Near(name, names); !slices.Equal(got, want) {
			t.Errorf("Near(%q) = %q, want %q", name, got, want)
		}
	}
	if got := Near("job", []string{"job7", "job6", "job5", "job4", "job3", "job2", "job"}); !slices.Equal(got, []string{"job", "job2", "job3", "job4", "job5"}) {
		t.Errorf("of many matches got %q", got)
	}
}

func TestTheEmptyNameIsNeverSuggested(t *testing.T) {
	if near := Near("a", []string{"", "b"}); len(near) != 1 || near[0] != "b" {
		t.Errorf("got %q", near)
	}
}
