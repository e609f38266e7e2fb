package model_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stackloom/stackloom/symbol/model"
)

func ExampleRead() {
	binaries, err := model.Read(context.Background(), model.Options{}, "../../testdata/bin/shapes-gcc5")
	if err != nil {
		log.Fatal(err)
	}
	filter, _ := model.Include(model.InFunction, "perimeter")
	for _, s := range binaries[0].Symbols {
		if (model.Filters{filter}).Admit(s.Function, s.File, s.Line) {
			fmt.Println(s.Function, "inlines", s.Inlines[0].Function)
		}
	}
	// Output: _ZNK8geometry3BoxIlE9perimeterEv inlines _Z6scaledi
}
