package wire

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// A column moves one field of an event to and from an Arrow array.
type column[E any] struct {
	field arrow.Field
	text  func(*E) *string // nil unless it is one
	build func([]E) arrow.Array
	read  func(arrow.Array, []E)
}

type builder[V any] interface {
	array.Builder
	Append(V)
}

func newColumn[E, V any](name string, dataType arrow.DataType, get func(*E) V, set func(*E, V)) column[E] {
	return column[E]{
		field: arrow.Field{Name: name, Type: dataType},
		build: func(events []E) arrow.Array {
			b := array.NewBuilder(memory.DefaultAllocator, dataType).(builder[V])
			b.Reserve(len(events))
			for i := range events {
				b.Append(get(&events[i]))
			}
			return b.NewArray()
		},
		read: func(from arrow.Array, events []E) {
			values := from.(interface{ Value(int) V })
			for i := range events {
				set(&events[i], values.Value(i))
			}
		},
	}
}

func plainColumn[E, V any](name string, dataType arrow.DataType, field func(*E) *V) column[E] {
	return newColumn(name, dataType, func(e *E) V { return *field(e) }, func(e *E, v V) { *field(e) = v })
}

func int64Column[E any, V ~int64](name string, field func(*E) *V) column[E] {
	return newColumn(name, arrow.PrimitiveTypes.Int64, func(e *E) int64 { return int64(*field(e)) }, func(e *E, v int64) { *field(e) = V(v) })
}

func uint8Column[E any, V ~uint8](name string, field func(*E) *V) column[E] {
	return newColumn(name, arrow.PrimitiveTypes.Uint8, func(e *E) uint8 { return uint8(*field(e)) }, func(e *E, v uint8) { *field(e) = V(v) })
}

func int32Column[E any](name string, field func(*E) *int32) column[E] {
	return plainColumn(name, arrow.PrimitiveTypes.Int32, field)
}

func float64Column[E any](name string, field func(*E) *float64) column[E] {
	return plainColumn(name, arrow.PrimitiveTypes.Float64, field)
}

func boolColumn[E any](name string, field func(*E) *bool) column[E] {
	return plainColumn(name, arrow.FixedWidthTypes.Boolean, field)
}

func textColumn[E any](name string, field func(*E) *string) column[E] {
	c := plainColumn(name, arrow.BinaryTypes.String, field)
	c.text = field
	return c
}
