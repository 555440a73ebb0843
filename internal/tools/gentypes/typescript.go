package main

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/runtimehost/runtime-host/internal/hold"
)

const banner = "// Code generated from protocol/ by `make generate`. DO NOT EDIT.\n"

func typesTS(m *model) []byte {
	out := bytes.NewBufferString(banner)
	for _, d := range m.definitions {
		out.WriteString("\n" + comment("", d.doc))
		switch {
		case d.members != nil:
			fmt.Fprintf(out, "export type %s =\n  | %s;\n", d.name, strings.Join(d.members, "\n  | "))
		case d.values != nil:
			fmt.Fprintf(out, "export type %s =\n  | \"%s\";\n", d.name, strings.Join(d.values, "\"\n  | \""))
		case d.goType == configType:
			fmt.Fprintf(out, "export type %s = Record<string, string | boolean | undefined>;\n", d.name)
		case d.goType.Kind() == reflect.Map && m.tsType(d.goType.Elem()) == "unknown":
			fmt.Fprintf(out, "export type %s = Record<string, unknown>;\n", d.name)
		case d.goType.Kind() == reflect.Map:
			// With undefined, which is left out on the wire, process.env fits.
			fmt.Fprintf(out, "export type %s = Record<string, %s | undefined>;\n", d.name, m.tsType(d.goType.Elem()))
		case d.fields == nil && d.tag == "":
			fmt.Fprintf(out, "export type %s = Record<string, never>;\n", d.name)
		default:
			m.writeInterface(out, d)
		}
	}
	return out.Bytes()
}

func (m *model) writeInterface(out *bytes.Buffer, d *definition) {
	fmt.Fprintf(out, "export interface %s {\n", d.name)
	if d.tag != "" {
		fmt.Fprintf(out, "  %s: %q;\n", d.tagField, d.tag)
	}
	for _, f := range d.fields {
		name, tsType := f.name, m.tsType(f.goType)
		if f.optional {
			name += "?"
		}
		if f.name == "requestId" {
			tsType = "string | number"
		}
		fmt.Fprintf(out, "%s  %s: %s;\n", comment("  ", f.doc), name, tsType)
	}
	out.WriteString("}\n")
}

func (m *model) tsType(t reflect.Type) string {
	switch {
	case m.byType[t] != nil:
		return m.byType[t].name
	case t == jsonType || t.Kind() == reflect.Interface:
		return "unknown"
	case t == timeType || t.Kind() == reflect.String:
		return "string"
	case t.Kind() == reflect.Pointer:
		return m.tsType(t.Elem())
	case t.Kind() == reflect.Slice:
		return m.tsType(t.Elem()) + "[]"
	case t.Kind() == reflect.Bool:
		return "boolean"
	}
	return "number"
}

func operationsTS(m *model) []byte {
	out := bytes.NewBufferString(banner + "\nimport type * as types from \"./types.js\";\n\n")
	out.WriteString("/** Each operation's input and result, as on the wire. */\nexport interface Operations {\n")
	for _, op := range m.operations {
		fmt.Fprintf(out, "  %q: { input: types.%s; result: types.%s };\n", op.Name, m.tsType(op.Input), m.tsType(op.Result))
	}
	out.WriteString("}\n\n/** Whether each operation takes an epoch, whether it needs one, and the field that holds its id. */\nexport const operations = {\n")
	for _, op := range m.operations {
		idField := "undefined"
		if op.IDField != "" {
			idField = strconv.Quote(op.IDField)
		}
		fmt.Fprintf(out, "  %q: { mutates: %t, needsEpoch: %t, idField: %s },\n", op.Name, op.Mutates(), op.NeedsEpoch, idField)
	}
	out.WriteString("} as const;\n")
	return out.Bytes()
}

func effectsTS(m *model) []byte {
	out := bytes.NewBufferString(banner + "\n/** What each operation means for a host that is held. Any other only looks. */\n")
	out.WriteString("export const effects = new Map<string, \"withdraws\" | \"needsWork\">([\n")
	names := map[hold.Effect]string{hold.Withdraws: "withdraws", hold.NeedsWork: "needsWork"}
	for _, op := range m.operations {
		if name, ok := names[hold.EffectOf(op.Name)]; ok {
			fmt.Fprintf(out, "  [%q, %q],\n", op.Name, name)
		}
	}
	out.WriteString("]);\n")
	return out.Bytes()
}

var (
	afterLower   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	afterAcronym = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)
)

func constantsTS(src *source) []byte {
	out := bytes.NewBufferString(banner + "\n")
	for _, c := range src.constants {
		name := afterAcronym.ReplaceAllString(afterLower.ReplaceAllString(c.name, "${1}_$2"), "${1}_$2")
		fmt.Fprintf(out, "%sexport const %s = %s;\n", comment("", src.docs[c.name]), strings.ToUpper(name), c.value.ExactString())
	}
	return out.Bytes()
}

func comment(indent, doc string) string {
	if doc == "" {
		return ""
	}
	return indent + "/** " + strings.ReplaceAll(doc, "*/", `*\/`) + " */\n"
}
