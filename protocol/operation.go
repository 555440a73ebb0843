package protocol

import (
	"reflect"
	"slices"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// Op is an operation whose input is an I and whose result is an R.
type Op[I, R any] struct{ Operation }

// Operation describes an operation to code that handles any of them.
type Operation struct {
	Name   string
	Input  reflect.Type
	Result reflect.Type
	// IDField is the input's field that holds a mutation's id, if it has one.
	IDField string
	// NeedsEpoch is true if the input must carry originHostEpoch.
	NeedsEpoch bool
}

// operations has room for all, since every program that imports this package would pay for its growth.
var operations = make([]Operation, 0, 96)

// Operations lists every operation that this version knows.
func Operations() []Operation { return slices.Clone(operations) }

// LookupOperation finds an operation by name.
func LookupOperation(name string) (Operation, bool) {
	at := slices.IndexFunc(operations, func(op Operation) bool { return op.Name == name })
	if at < 0 {
		return Operation{}, false
	}
	return operations[at], true
}

func register[I, R any](op Operation) Op[I, R] {
	op.Input, op.Result = reflect.TypeFor[I](), reflect.TypeFor[R]()
	operations = append(operations, op)
	return Op[I, R]{op}
}

// plain declares a read, or a mutation that may simply be repeated.
func plain[I, R any](name string) Op[I, R] { return register[I, R](Operation{Name: name}) }

// identified declares a mutation that is recorded under a client's id.
func identified[I, R any](name, idField string) Op[I, R] {
	return register[I, R](Operation{Name: name, IDField: idField})
}

// fenced declares an identified mutation that must carry its epoch.
func fenced[I, R any](name, idField string) Op[I, R] {
	return register[I, R](Operation{Name: name, IDField: idField, NeedsEpoch: true})
}

// Origin is part of every mutation's input.
type Origin struct {
	// OriginHostEpoch is the epoch in which the mutation was first sent.
	OriginHostEpoch string `json:"originHostEpoch,omitzero" is:"filled" meaning:"none"`
}

// Epoch gives code that handles any mutation access to OriginHostEpoch.
func (o *Origin) Epoch() *string { return &o.OriginHostEpoch }

// Mutator is implemented by a pointer to any mutation's input.
type Mutator interface{ Epoch() *string }

// Empty is an input or a result with no fields.
type Empty struct{}

// Mutates reports whether the operation's input takes an epoch.
func (op Operation) Mutates() bool {
	return reflect.PointerTo(op.Input).Implements(reflect.TypeFor[Mutator]())
}

// ID returns the address of the id in input, a pointer to the operation's
// input type. It is nil if the operation has no id.
func (op Operation) ID(input any) *string {
	if op.IDField == "" {
		return nil
	}
	return codec.Field(input, op.IDField).(*string)
}

// DecodeInput checks a request's input as a host does, and returns it in its
// reduced form. The error is an [*Error] that names the field.
func (op Op[I, R]) DecodeInput(raw Raw) (*I, error) {
	input := new(I)
	if len(raw) == 0 {
		raw = Raw{0x80}
	}
	if count, err := codec.Scan(raw); err != nil {
		return nil, Errorf(ErrInvalidRequest, "input: %v", err)
	} else if count > MaxInputValues {
		return nil, Errorf(ErrLimitExceeded, "input holds %d keys and values, and the limit is %d; send less at a time", count, MaxInputValues)
	}
	if err := wire.DecodeInput(raw, input); err != nil {
		return nil, refusal(err)
	}
	if op.NeedsEpoch && *any(input).(Mutator).Epoch() == "" {
		return nil, refusal(codec.Invalid("is missing; send the hostEpoch of the handshake").In("originHostEpoch"))
	}
	return input, nil
}
