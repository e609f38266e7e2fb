package savednames

import (
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// fill sets every field that is still zero, so that one which the encoding forgets shows.
func fill[T any](value T) T {
	fields := reflect.ValueOf(&value).Elem()
	for i := range fields.NumField() {
		field := fields.Field(i)
		switch {
		case !field.IsZero():
		case field.Kind() == reflect.String:
			field.SetString(fields.Type().Field(i).Name + " \xff\n")
		case field.Kind() == reflect.Bool:
			field.SetBool(true)
		case field.CanUint():
			field.SetUint(uint64(i + 1))
		case field.CanInt():
			field.SetInt(int64(i + 1))
		}
	}
	return value
}

func example() []*Module {
	outer, inner := new(fill(symbol.Function{Name: "outer"})), new(fill(symbol.Function{Name: "inner"}))
	chain := []symbol.Frame{fill(symbol.Frame{Function: inner}), fill(symbol.Frame{Function: outer})}
	named := fill(symbol.Result{Status: profile.NameFound, Address: 0x401000, Start: 0x400f00, Frames: chain})
	return []*Module{{
		Key:     fill(Key{}),
		Info:    fill(profile.ModuleInfo{ID: []byte{0, 1}, Status: profile.ModuleLoaded, Files: []string{"a", "b"}}),
		CodeSum: 1<<32 - 1,
		Sites: []Site{
			{Offset: 0x1000, Linkage: unwind.LinkageRoot, Answers: []Answer{{Result: named}}},
			{Offset: 1<<64 - 1, Answers: []Answer{
				{Result: symbol.Result{Status: profile.NameNotFound}},
				{Since: 7, Result: named},
			}},
		},
	}, {
		Key:   Key{Place: 1234},
		Sites: []Site{{Answers: []Answer{{Result: named}}}},
	}}
}

func TestEveryFieldSurvives(t *testing.T) {
	modules, err := Decode(Encode(example()))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range example() {
		if diff := cmp.Diff(want, modules[want.Key]); diff != "" {
			t.Error(diff)
		}
	}
	sites := modules[example()[0].Key].Sites
	if sites[0].Answers[0].Frames[0].Function != sites[1].Answers[1].Frames[0].Function {
		t.Error("one function has become two")
	}
}

func TestAnyDamageIsNoticed(t *testing.T) {
	sound := Encode(example())
	for at := range sound {
		damaged := append([]byte(nil), sound...)
		damaged[at] ^= 0x10
		for _, data := range [][]byte{damaged, sound[:at]} {
			if _, err := Decode(data); err == nil {
				t.Fatalf("damage at byte %d goes unnoticed", at)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	sound := Encode(example())
	f.Add(sound[:len(sound)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		modules, _ := Decode(binary.LittleEndian.AppendUint32(body, crc32.ChecksumIEEE(body)))
		for _, m := range modules {
			m.NamesAll()
			m.SumCode(body)
			for _, site := range m.Sites {
				for _, answer := range site.Answers {
					if answer.Status == profile.NameFound && len(answer.Frames) == 0 {
						t.Error("a named answer has no function")
					}
				}
			}
		}
	})
}
