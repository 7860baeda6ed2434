package graphio

import (
	"fmt"
	"strings"
	"testing"
)

func TestReadRows(t *testing.T) {
	edges, hyperedges := File{Kind: Edges}, File{Kind: Hyperedges}
	for _, c := range []struct {
		file File
		want string
	}{
		{edges.with("note;target;source;type;time\n\"a;b\";007;7;X;01/02/2020\n'=1;b;a;;soon\n"),
			"[note target source type time]\n2 [a;b 007 7 X 01/02/2020] 7 007 [] X\n3 [=1 b a  soon] a b [] \n"},
		{File{Kind: Edges, Type: "T", FromSpace: "U"}.with("1 2\n"), "[column1 column2]\n1 [1 2] U:1 2 [] T\n"},
		{edges.with("src,dst\n"), "[src dst]\n"},
		{edges.with(`{"src":1,"dst":"b"}` + "\n" + `{"src":"b","dst":1,"late":0.5}`), "[dst src late]\n1 [b 1 ] 1 b [] \n2 [1 b 0.5] b 1 [] \n"},
		{hyperedges.with("members,exists\na|b|c,1\n"), "[members exists]\n2 [a|b|c 1]   [a b c] \n"},
		{hyperedges.with("1,2,3\n4,5\n"), "[members]\n1 [1|2|3]   [1 2 3] \n2 [4|5]   [4 5] \n"},
		{hyperedges.with(`{"members":["a",2]}`), "[members]\n1 [a|2]   [a 2] \n"},
		{edges.with("src,dst\na,b\n,c\n"), "[src dst]\n2 [a b] a b [] \ninput, line 3: the source (column \"src\") is empty"},
		{edges.with("<graphml/>"), "input: the format graphml is not a table of edges"},
	} {
		var got strings.Builder
		err := ReadRows(t.Context(), c.file, func(names []string) error {
			_, err := fmt.Fprintln(&got, names)
			return err
		}, func(r Row) error {
			_, err := fmt.Fprintln(&got, r.Line, r.Cells, r.From, r.To, r.Members, r.Type)
			return err
		})
		if err != nil {
			got.WriteString(err.Error())
		}
		wantText(t, got.String(), c.want)
	}
}
