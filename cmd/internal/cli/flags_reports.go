package cli

// ReportsFlags is a group of flags for Bind.
var ReportsFlags = []string{"gb-hour-price", "vcore-hour-price"}

func (s *Settings) defineReportsFlags() {
	s.flags.Float64Var(&s.Reports.GBHourPrice, "gb-hour-price", 0, "`price` of holding one GB for an hour")
	s.flags.Float64Var(&s.Reports.VCoreHourPrice, "vcore-hour-price", 0, "`price` of holding one vcore for an hour")
}
