// The sample, the handlers and the conversation, in Go.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sort"
	"strings"
	"sync/atomic"

	"common"
	"exchange"

	"github.com/apache/thrift/lib/go/thrift"
)

func tree(label int32, children ...*exchange.Tree) *exchange.Tree {
	return &exchange.Tree{Label: label, Children: append([]*exchange.Tree{}, children...)}
}

func sample() *exchange.Sample {
	bytes, many := make([]byte, 256), make([]int32, 40_000)
	for i := range bytes {
		bytes[i] = byte(i)
	}
	for i := range many {
		many[i] = int32(i) * 50_000
	}
	return &exchange.Sample{
		Yes: true, No: false, Bools: []bool{true, false, true}, OldByte: -7,
		I8s:          []int8{math.MinInt8, 0, math.MaxInt8},
		I16s:         []int16{math.MinInt16, -1, math.MaxInt16},
		I32s:         []int32{math.MinInt32, -1, math.MaxInt32},
		I64s:         []common.Stamp{math.MinInt64, -1, 1<<53 + 1, math.MaxInt64},
		Doubles:      []float64{math.Pi, -1.5, 1e300, math.Inf(-1)},
		NegativeZero: math.Copysign(0, -1), SmallPowerOfTwo: 0x1p-29,
		Strings:  []string{"", "a\x00b", "naïve 世界 🙂"},
		AllBytes: bytes, Colour: common.Colour_BLUE, Point: &common.Point{X: 1, Y: -2},
		Choice:     &exchange.Choice{Point: &common.Point{X: 3, Y: 4}},
		Tree:       tree(1, tree(2, tree(3))),
		Nothing:    &exchange.Nothing{},
		Words:      []string{"one", "two"},
		Nested:     map[string][][]int16{"k": {{1}, {}}},
		EmptyMap:   map[int32]string{},
		EnumKeys:   map[common.Colour]float64{common.Colour_RED: 0.5, common.Colour_GREEN: 2},
		I64Keys:    map[int64]string{100: "hundred", math.MaxInt64: "most"},
		BoolKeys:   map[bool]string{false: "no", true: "yes"},
		StructKeys: map[*common.Point]string{{X: 0, Y: 1}: "up", {X: 1, Y: 0}: "right"},
		ProtoKey:   map[string]int32{"__proto__": 1},
		Defaulted:  42, Many: many, FarField: 9,
	}
}

// Makes a field fit for DeepEqual, to which -0 is 0 and a struct as a key is its address.
func comparable(field reflect.Value) interface{} {
	switch value := field.Interface().(type) {
	case float64:
		return math.Float64bits(value)
	case map[*common.Point]string:
		entries := []string{}
		for point, text := range value {
			entries = append(entries, fmt.Sprint(point.X, point.Y, text))
		}
		sort.Strings(entries)
		return entries
	default:
		return value
	}
}

func inspect(value *exchange.Sample) []string {
	own, other, wrong := reflect.ValueOf(*sample()), reflect.ValueOf(*value), []string{}
	for i := 0; i < own.NumField(); i++ {
		if !reflect.DeepEqual(comparable(own.Field(i)), comparable(other.Field(i))) {
			wrong = append(wrong, own.Type().Field(i).Tag.Get("db"))
		}
	}
	return wrong
}

var failures = []error{
	nil,
	&exchange.Refused{Reason: "nö", Code: math.MinInt64},
	&common.Missing{At: &common.Point{X: 5, Y: 6}},
	errors.New("undeclared"),
}

type handler struct {
	name  string
	noted atomic.Value
}

func (h *handler) Whoami(context.Context) (string, error)             { return h.name, nil }
func (h *handler) Sample(context.Context) (*exchange.Sample, error)   { return sample(), nil }
func (h *handler) Page(_ context.Context, limit int32) (int32, error) { return limit, nil }
func (h *handler) Attempt(_ context.Context, outcome int32) error     { return failures[outcome] }

func (h *handler) Inspect(_ context.Context, value *exchange.Sample) ([]string, error) {
	return inspect(value), nil
}

func (h *handler) Subtract(_ context.Context, left, right int32) (int32, error) {
	return left - right, nil
}

func (h *handler) Note(_ context.Context, text string) error {
	h.noted.Store(text)
	return nil
}

func (h *handler) Noted(context.Context) (string, error) {
	text, _ := h.noted.Load().(string)
	return text, nil
}

func check(holds bool, what string) {
	if !holds {
		panic("wrong: " + what)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func hasType(err error, kind int32) bool {
	var failure thrift.TApplicationException
	return errors.As(err, &failure) && failure.TypeId() == kind
}

func converse(client *exchange.Newer_Client, name string) string {
	ctx := context.Background()
	check(must(client.Whoami(ctx)) == name, "service")
	check(must(client.Subtract(ctx, 10, 3)) == 7, "order of arguments")
	for outcome, failure := range failures[:3] {
		check(reflect.DeepEqual(client.Attempt(ctx, int32(outcome)), failure), "void or exception")
	}
	check(hasType(client.Attempt(ctx, 3), thrift.INTERNAL_ERROR), "undeclared error")
	check(hasType(client.Added(ctx, &common.Point{X: 1, Y: 1}), thrift.UNKNOWN_METHOD), "unknown method")
	check(client.Note(ctx, "from the peer") == nil && must(client.Noted(ctx)) == "from the peer", "oneway")
	sent, received := must(client.Inspect(ctx, sample())), inspect(must(client.Sample(ctx)))
	return "sent=" + strings.Join(sent, ",") + " received=" + strings.Join(received, ",")
}
