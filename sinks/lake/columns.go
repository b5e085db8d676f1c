package lake

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/parquet-go/parquet-go"
)

// A shredder splits rows into columns of values.
//
// parquet-go's GenericWriter.Write would do that, but in v0.32 it writes the zero value
// in place of NULL for some runs of rows in an optional column, so that a row's
// content would depend on its neighbours.
type shredder struct {
	columns [][]parquet.Value
	row     shred
}

// A shred appends one field to its columns. The zero Value is a field within an
// empty list.
type shred func(field reflect.Value, at levels)

// levels are Parquet's repetition and definition levels.
type levels struct{ repetition, definition int }

// newShredder takes a struct whose fields are numbers, texts, bytes, pointers to
// those, or lists of those or of such structs without lists.
func newShredder(row reflect.Type) *shredder {
	s := new(shredder)
	s.row = s.compile(row, false)
	return s
}

func (s *shredder) compile(t reflect.Type, optional bool) shred {
	switch {
	case t.Kind() == reflect.Struct:
		return s.compileStruct(t)
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return s.compileList(t, optional)
	}
	column, isPointer := len(s.columns), t.Kind() == reflect.Pointer
	s.columns = append(s.columns, nil)
	if isPointer {
		t = t.Elem()
	}
	convert := converterOf(t)
	return func(field reflect.Value, at levels) {
		var value parquet.Value
		switch {
		case !field.IsValid(), (optional || isPointer) && field.IsZero():
		case isPointer:
			value, at.definition = convert(field.Elem()), at.definition+1
		case optional:
			value, at.definition = convert(field), at.definition+1
		default:
			value = convert(field)
		}
		s.columns[column] = append(s.columns[column], value.Level(at.repetition, at.definition, column))
	}
}

func (s *shredder) compileStruct(t reflect.Type) shred {
	var fields []shred
	for field := range t.Fields() {
		options := strings.Split(field.Tag.Get("parquet"), ",")[1:]
		fields = append(fields, s.compile(field.Type, slices.Contains(options, "optional")))
	}
	return func(row reflect.Value, at levels) {
		for i, shredField := range fields {
			if row.IsValid() {
				shredField(row.Field(i), at)
			} else {
				shredField(row, at)
			}
		}
	}
}

func (s *shredder) compileList(t reflect.Type, optional bool) shred {
	element := s.compile(t.Elem(), false)
	return func(list reflect.Value, at levels) {
		if optional && !list.IsNil() {
			at.definition++
		}
		if list.Len() == 0 {
			element(reflect.Value{}, at)
		}
		for i := range list.Len() {
			element(list.Index(i), levels{min(i, 1), at.definition + 1})
		}
	}
}

func converterOf(t reflect.Type) func(reflect.Value) parquet.Value {
	switch t.Kind() {
	case reflect.Bool:
		return func(v reflect.Value) parquet.Value { return parquet.BooleanValue(v.Bool()) }
	case reflect.Int64:
		return func(v reflect.Value) parquet.Value { return parquet.Int64Value(v.Int()) }
	case reflect.Float64:
		return func(v reflect.Value) parquet.Value { return parquet.DoubleValue(v.Float()) }
	case reflect.String:
		return func(v reflect.Value) parquet.Value { // the writer copies the bytes, and changes none
			return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(v.String()), v.Len()))
		}
	case reflect.Slice:
		return func(v reflect.Value) parquet.Value { return parquet.ByteArrayValue(v.Bytes()) }
	default:
		panic("lake: a row has a field of type " + t.String())
	}
}

// write hands a slice of rows to the writers of their columns.
func (s *shredder) write(rows reflect.Value, writers []*parquet.ColumnWriter) error {
	for i := range rows.Len() {
		s.row(rows.Index(i), levels{})
	}
	for column, values := range s.columns {
		if _, err := writers[column].WriteRowValues(values); err != nil {
			return err
		}
		s.columns[column] = values[:0]
	}
	return nil
}
