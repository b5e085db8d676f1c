package wire

import "yarnscope/schemas"

// The columns of each kind of message. They are few because thousands of agents
// send small batches, whose cost is mostly per column.

type (
	batch  = schemas.Batch
	millis = schemas.Millis
)

var kinds = []anyKind{
	newKind("facts", func(b *batch) *[]schemas.Fact { return &b.Facts },
		append(containerColumns(func(f *schemas.Fact) *schemas.ContainerID { return &f.Subject }),
			uint8Column("attribute", func(f *schemas.Fact) *schemas.Attribute { return &f.Attribute }),
			uint8Column("trust", func(f *schemas.Fact) *schemas.Trust { return &f.Trust }),
			int64Column("number", func(f *schemas.Fact) *int64 { return &f.Number }),
			textColumn("text", func(f *schemas.Fact) *string { return &f.Text }),
		)...),
	newKind("usage", func(b *batch) *[]schemas.Usage { return &b.Usage },
		append(containerColumns(func(u *schemas.Usage) *schemas.ContainerID { return &u.Container }),
			int64Column("at", func(u *schemas.Usage) *millis { return &u.At }),
			int64Column("used_bytes", func(u *schemas.Usage) *int64 { return &u.UsedBytes }),
			int64Column("virtual_bytes", func(u *schemas.Usage) *int64 { return &u.VirtualBytes }),
			int64Column("cpu_milli_percent", func(u *schemas.Usage) *int64 { return &u.CPUMilliPercent }),
		)...),
	newKind("stacks", func(b *batch) *[]schemas.Stack { return &b.Stacks },
		append(containerColumns(func(s *schemas.Stack) *schemas.ContainerID { return &s.Container }),
			textColumn("host", func(s *schemas.Stack) *string { return &s.Host }),
			textColumn("capture", func(s *schemas.Stack) *string { return &s.Capture }),
			int64Column("starts_at", func(s *schemas.Stack) *millis { return &s.StartsAt }),
			int64Column("ends_at", func(s *schemas.Stack) *millis { return &s.EndsAt }),
			textColumn("kind", func(s *schemas.Stack) *string { return &s.Kind }),
			textColumn("thread", func(s *schemas.Stack) *string { return &s.Thread }),
			textColumn("frames", func(s *schemas.Stack) *string { return &s.Frames }),
			int64Column("samples", func(s *schemas.Stack) *int64 { return &s.Samples }),
			int64Column("weight", func(s *schemas.Stack) *int64 { return &s.Weight }),
			textColumn("weight_unit", func(s *schemas.Stack) *string { return &s.WeightUnit }),
		)...),
	newKind("node-events", func(b *batch) *[]schemas.NodeEvent { return &b.NodeEvents },
		textColumn("host", func(e *schemas.NodeEvent) *string { return &e.Host }),
		int64Column("port", func(e *schemas.NodeEvent) *int64 { return &e.Port }),
		int64Column("at", func(e *schemas.NodeEvent) *millis { return &e.At }),
		textColumn("event", func(e *schemas.NodeEvent) *string { return &e.Event }),
		textColumn("reason", func(e *schemas.NodeEvent) *string { return &e.Reason }),
		int64Column("memory_mb", func(e *schemas.NodeEvent) *int64 { return &e.MemoryMB }),
		int64Column("vcores", func(e *schemas.NodeEvent) *int64 { return &e.VCores })),
	newKind("metrics", func(b *batch) *[]schemas.Metric { return &b.Metrics },
		textColumn("host", func(m *schemas.Metric) *string { return &m.Host }),
		int64Column("at", func(m *schemas.Metric) *millis { return &m.At }),
		textColumn("bean", func(m *schemas.Metric) *string { return &m.Bean }),
		textColumn("name", func(m *schemas.Metric) *string { return &m.Name }),
		float64Column("value", func(m *schemas.Metric) *float64 { return &m.Value })),
	newKind("rejects", func(b *batch) *[]schemas.Reject { return &b.Rejects },
		textColumn("host", func(r *schemas.Reject) *string { return &r.Host }),
		textColumn("source", func(r *schemas.Reject) *string { return &r.Source }),
		int64Column("byte_offset", func(r *schemas.Reject) *int64 { return &r.ByteOffset }),
		int64Column("at", func(r *schemas.Reject) *millis { return &r.At }),
		textColumn("reason", func(r *schemas.Reject) *string { return &r.Reason }),
		textColumn("raw_text", func(r *schemas.Reject) *string { return &r.RawText })),
	newKind("sources", func(b *batch) *[]schemas.Source { return &b.Sources },
		textColumn("host", func(s *schemas.Source) *string { return &s.Host }),
		textColumn("name", func(s *schemas.Source) *string { return &s.Name }),
		textColumn("format", func(s *schemas.Source) *string { return &s.Format }),
		int64Column("reported_at", func(s *schemas.Source) *millis { return &s.ReportedAt }),
		int64Column("last_event_at", func(s *schemas.Source) *millis { return &s.LastEventAt }),
		boolColumn("followed", func(s *schemas.Source) *bool { return &s.Followed }),
		int64Column("unread_bytes", func(s *schemas.Source) *int64 { return &s.UnreadBytes }),
		textColumn("problem", func(s *schemas.Source) *string { return &s.Problem })),
	newKind("gaps", func(b *batch) *[]schemas.Gap { return &b.Gaps },
		textColumn("host", func(g *schemas.Gap) *string { return &g.Host }),
		textColumn("source", func(g *schemas.Gap) *string { return &g.Source }),
		int64Column("noticed_at", func(g *schemas.Gap) *millis { return &g.NoticedAt }),
		textColumn("reason", func(g *schemas.Gap) *string { return &g.Reason })),
}

func containerColumns[E any](id func(*E) *schemas.ContainerID) []column[E] {
	return []column[E]{
		int64Column("cluster_time", func(e *E) *int64 { return &id(e).Application.ClusterTime }),
		int32Column("sequence", func(e *E) *int32 { return &id(e).Application.Sequence }),
		int32Column("attempt", func(e *E) *int32 { return &id(e).Attempt }),
		int64Column("container", func(e *E) *int64 { return &id(e).Number }),
	}
}
