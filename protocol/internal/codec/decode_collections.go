package codec

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

func (d *decoder) list(v reflect.Value, t token, rule string) *FieldError {
	if !isArray(t.code) {
		return mismatch("a list", t)
	}
	d.seek(t.next)
	v.Set(reflect.MakeSlice(v.Type(), 0, min(t.children, 1024)))
	for i := range t.children {
		v.Grow(1)
		v.SetLen(i + 1)
		if err := d.value(v.Index(i), rule); err != nil {
			return err.In(fmt.Sprintf("[%d]", i))
		}
	}
	return nil
}

// members calls each for every key of the map at t whose value is present.
func (d *decoder) members(t token, each func(key []byte) *FieldError) *FieldError {
	d.seek(t.next)
	for range t.children / 2 {
		key, err := d.peek()
		if err != nil {
			return err
		}
		if !msgpcode.IsString(key.code) {
			return mismatch("a map with string keys", key)
		}
		d.seek(key.next)
		name := d.data[key.payload:key.next]
		value, err := d.peek()
		if err == nil && d.absent(value) {
			d.seek(value.next)
		} else if err == nil {
			err = each(name)
		}
		if err != nil {
			return err.In(Clip(strings.ToValidUTF8(string(name), "\ufffd")))
		}
	}
	return nil
}

func (d *decoder) object(v reflect.Value, t token) *FieldError {
	if !isMap(t.code) {
		return mismatch("a map", t)
	}
	bind := d.bindStruct
	if v.Kind() == reflect.Map {
		bind = d.bindMap
	}
	if err := bind(v, t); err != nil || !d.strict {
		return err
	}
	return d.codec.CheckObject(v.Addr().Interface())
}

func (d *decoder) bindMap(v reflect.Value, t token) *FieldError {
	v.Set(reflect.MakeMap(v.Type()))
	return d.members(t, func(key []byte) *FieldError {
		item := reflect.New(v.Type().Elem()).Elem()
		err := d.value(item, "")
		v.SetMapIndex(reflect.ValueOf(strings.ToValidUTF8(string(key), "\ufffd")).Convert(v.Type().Key()), item)
		return err
	})
}

func (d *decoder) bindStruct(v reflect.Value, t token) *FieldError {
	l := layoutOf(v.Type())
	var seen uint64
	err := d.members(t, func(key []byte) *FieldError {
		f := l.byName[string(key)]
		switch {
		case f != nil:
			seen |= f.bit
			return d.value(v.FieldByIndex(f.index), f.rule)
		case d.strict:
			return Invalid("is unknown; %s", l.describe())
		}
		_, err := d.raw()
		return err
	})
	if err != nil || !d.strict {
		return err
	}
	for _, f := range l.fields {
		if !f.optional && seen&f.bit == 0 {
			return Invalid("is missing").In(f.name)
		}
	}
	return nil
}

func (l *layout) describe() string {
	if len(l.fields) == 0 {
		return "this takes no fields"
	}
	names := make([]string, len(l.fields))
	for i, f := range l.fields {
		names[i] = f.name
	}
	return "the fields are " + strings.Join(names, ", ")
}

func (d *decoder) union(union *Union, v reflect.Value) *FieldError {
	start := d.offset()
	return union.Decode(v.Addr().Interface(), func(target any) *FieldError {
		d.seek(start)
		return d.value(reflect.ValueOf(target).Elem(), "")
	})
}
