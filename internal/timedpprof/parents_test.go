package timedpprof

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

func TestParentsAreStoredOnceAndComeBack(t *testing.T) {
	build := &profile.Parent{PID: 1, Name: "make"}
	shell := &profile.Parent{PID: 2, Name: "sh", Parent: build}
	threads := []profile.Thread{{PID: 3, Parent: shell}, {PID: 1}, {PID: 4, Parent: build}, {PID: 5, Parent: shell}}
	stored := storedFacts{Profile: storeProfile(&profile.Profile{Threads: threads})}
	if len(stored.Profile.Parents) != 2 {
		t.Errorf("the table is %v, want two entries", stored.Profile.Parents)
	}
	text, _ := json.Marshal(stored)
	facts, err := decode(string(text))
	if err != nil || !reflect.DeepEqual(facts.Profile.Threads, threads) {
		t.Errorf("%s gave %v, %v", text, facts, err)
	}
}

func TestAParentOutsideTheTableIsRefused(t *testing.T) {
	damaged := []string{`"Threads":[{"Parent":1}]`, `"Threads":[{"Parent":-1}]`, `"Parents":[{"Parent":1}]`}
	for _, stored := range damaged {
		if _, err := decode(`{"Profile":{` + stored + `}}`); !errors.Is(err, errNoParent) {
			t.Errorf("%s: %v", stored, err)
		}
	}
}
