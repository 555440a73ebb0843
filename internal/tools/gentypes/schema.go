package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/runtimehost/runtime-host/protocol"
)

type object = map[string]any

func ref(name string) object { return object{"$ref": "#/$defs/" + name} }

// jsonSchema describes any frame. A response doesn't name its operation, so
// results are found through the table in "x-operations".
func jsonSchema(m *model) ([]byte, error) {
	defs, table := object{}, object{}
	for _, d := range m.definitions {
		defs[d.name] = described(m.schemaOf(d), d.doc)
	}
	var inputs []object
	for _, op := range m.operations {
		input := m.schemaOfType(op.Input, "")
		if op.NeedsEpoch {
			input["type"], input["required"] = "object", []string{"originHostEpoch"}
		}
		row := object{"input": input, "result": m.schemaOfType(op.Result, ""), "mutates": op.Mutates(), "needsEpoch": op.NeedsEpoch}
		if op.IDField != "" {
			row["idField"] = op.IDField
		}
		table[op.Name] = row
		inputs = append(inputs, object{
			"if":   object{"properties": object{"operation": object{"const": op.Name}}},
			"then": object{"properties": object{"input": input}},
		})
	}
	defs["RequestFrame"].(object)["allOf"] = inputs

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(object{
		"$schema":      "https://json-schema.org/draft/2020-12/schema",
		"$comment":     "Generated from protocol/ by `make generate`. Do not edit.",
		"title":        fmt.Sprintf("A frame of the runtime-host protocol, version %d", protocol.Version),
		"oneOf":        []object{ref("ClientFrame"), ref("HostFrame")},
		"$defs":        defs,
		"x-operations": table,
	})
	return out.Bytes(), err
}

func (m *model) schemaOf(d *definition) object {
	switch {
	case d.members != nil:
		var members []object
		for _, name := range d.members {
			members = append(members, ref(name))
		}
		return object{"oneOf": members}
	case d.values != nil:
		return object{"type": "string", "enum": d.values}
	case d.goType == configType:
		return object{"type": "object", "additionalProperties": object{"anyOf": []object{{"type": "string"}, {"type": "boolean"}}}}
	case d.goType.Kind() == reflect.Map:
		return object{"type": "object", "additionalProperties": m.schemaOfType(d.goType.Elem(), "")}
	}
	properties, required := object{}, []string{}
	if d.tag != "" {
		properties[d.tagField], required = object{"const": d.tag}, append(required, d.tagField)
	}
	for _, f := range d.fields {
		schema := m.schemaOfType(f.goType, f.rule)
		if f.name == "requestId" {
			schema = object{"anyOf": []object{{"type": "string"}, {"type": "integer"}}}
		}
		properties[f.name] = described(schema, f.doc)
		if !f.optional {
			required = append(required, f.name)
		}
	}
	schema := object{"type": "object", "properties": properties, "required": required}
	if d.isInput { // What a host sends may gain fields.
		schema["additionalProperties"] = false
	}
	return schema
}

func (m *model) schemaOfType(t reflect.Type, rule string) object {
	switch {
	case m.byType[t] != nil:
		return ref(m.byType[t].name)
	case t == jsonType || t.Kind() == reflect.Interface:
		return object{}
	case t == timeType:
		return object{"type": "string", "format": "date-time"}
	case t.Kind() == reflect.Pointer:
		return m.schemaOfType(t.Elem(), rule)
	case t.Kind() == reflect.Slice:
		return object{"type": "array", "items": m.schemaOfType(t.Elem(), rule)}
	case t.Kind() == reflect.Float64:
		return object{"type": "number"}
	case t.Kind() == reflect.Bool:
		return object{"type": "boolean"}
	case t.Kind() == reflect.String:
		return stringSchema(rule)
	case rule == "positive":
		return object{"type": "integer", "minimum": 1}
	}
	return object{"type": "integer", "minimum": 0}
}

// stringSchema states as much of an `is` rule as a schema can. The host has the last word.
func stringSchema(rule string) object {
	schema := object{"type": "string"}
	switch rule {
	case "filled", "inside", "glob":
		schema["minLength"] = 1
	case "id":
		schema["pattern"] = fmt.Sprintf("^[A-Za-z0-9_.:-]{1,%d}$", protocol.MaxIDLength)
	case "uuid":
		schema["pattern"] = "^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$"
	case "name":
		schema["minLength"], schema["maxLength"] = 1, protocol.MaxNameLength
	case "absolute":
		schema["pattern"] = "^/"
	}
	return schema
}

func described(schema object, doc string) object {
	if doc != "" {
		schema["description"] = doc
	}
	return schema
}
