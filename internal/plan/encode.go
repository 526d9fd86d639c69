package plan

import "encoding/gob"

func init() {
	for _, n := range []Node{&Scan{}, &Values{}, &SharedScan{}, &Union{}, &Recursive{}, &Filter{}, &Project{}, &Expand{},
		&Unnest{}, &Fold{}, &Limit{}, &Sort{}, &Join{}, &Aggregate{}, &Window{}, &Exchange{}, &Write{}, &Barrier{}} {
		gob.Register(n)
	}
}
