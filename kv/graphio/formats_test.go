package graphio

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/kv"
)

const graphMLStart = `<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">`

var graphCases = []readCase{
	{name: "KONECT", content: "% asym positive\n% 2 3 3\n1 2 5 100\n", want: "1>2 *5 @1970-01-01T00:01:40Z"},
	{name: "KONECT bipartite", content: "% bip unweighted\n1 1 \n", want: "left:1 :left\nleft:1>right:1\nright:1 :right"},
	{name: "LINQS", file: File{Path: "a.cites"}, content: "old\tnew\n", want: "new>old"},
	{name: "NetworkX", content: "a b {'weight': 2, 'ok': True, 's': 'it\\'s None'}\nb c {}\n", want: "a>b *2 ok=true s=\"it's None\"\nb>c"},
	{name: "adjacency", file: File{Path: "a.adjlist"}, content: "#made today\n1 2 3\n2: 3\n4\n", want: "1>2\n1>3\n2>3\n4"},
	{name: "matrix", content: "%%MatrixMarket matrix coordinate real general\n%\n3 3 1\n1 2 0.5\n", want: "1>2 *0.5\n3"},
	{name: "matrix, size in a comment", content: "%MatrixMarket matrix coordinate integer symmetric\n% 2 2 1\n2 1 7\n", want: "2>1 *7"},
	{name: "matrix, not square", content: "%%MatrixMarket matrix coordinate pattern general\n1 2 1\n1 1\n", want: "column:1 :column\ncolumn:2 :column\nrow:1 :row\nrow:1>column:1"},
	{name: "matrix, cut short", content: "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n", refusal: "announces 2 entries"},
	{name: "matrix, out of range", content: "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 4\n", refusal: "line 3"},
	{name: "matrix, dense", content: "%%MatrixMarket matrix array real general\n1 1\n1\n", refusal: "coordinate"},
	{
		name: "GML",
		content: `Creator "x" graph [ directed 1 edge [ source 1 target 2 value 3 ] # a comment
			node [ id 1 label "Zo&#235;" graphics [ x 1.5 ] tag 1 tag 2 ] node [ id 2 ] ]`,
		want: "1 graphics.x=1.5 label=\"Zoë\" tag=(1 2)\n1>2 *3",
	},
	{name: "GML, cut short", content: "graph [ node [ id 1 ]", refusal: "cut short"},
	{name: "GML, deep", content: "graph [" + strings.Repeat(" a [", 100), refusal: "nesting"},
	{
		name: "GraphML",
		content: graphMLStart + `<key id="d0" for="node" attr.name="age" attr.type="int"><default>7</default></key>
			<key id="d1" for="node" attr.name="label" attr.type="string"/><key id="d2" for="edge" attr.name="weight" attr.type="double"/>
			<graph><edge source="a" target="b" label="KNOWS"><data key="d2">0.5</data></edge>
			<node id="a"><data key="d0">30</data><data key="d1">A &amp; B</data></node><node id="b"><data key="labels">:X:Y</data></node></graph></graphml>`,
		want: "a age=30 label=\"A & B\"\na>b :KNOWS *0.5\nb :X :Y age=7",
	},
	{name: "GraphML, Latin-1", content: `<?xml version="1.0" encoding="ISO-8859-1"?><graphml><graph><node id="Zo` + "\xEB" + `"/></graph></graphml>`, want: "Zoë"},
	{name: "GraphML, bad value", content: graphMLStart + "<key id='a' attr.type='int'/><graph>\n<node id='1'><data key='a'>x</data></node></graph></graphml>", refusal: "line 2"},
	{name: "GraphML, cut short", content: graphMLStart + `<graph><node id="a"/>`, refusal: "not well-formed"},
	{name: "GraphML, deep", content: graphMLStart + "<graph><node id='a'>" + strings.Repeat("<a>", 100), refusal: "nesting"},
	{name: "other XML", content: `<?xml version="1.0"?><gexf/>`, refusal: "<gexf>"},
	{
		name:    "JSON Lines",
		content: `{"source":9007199254740993,"target":"b","weight":2,"more":{"a":[1]}}` + "\n\n" + `{"target":"c","source":"b","time":1706659200,"x":1.0,"y":null}`,
		want:    `9007199254740993>b *2 more="{\"a\":[1]}"` + "\nb>c @2024-01-31 x=1.0",
	},
	{
		name: "APOC",
		content: `{"type":"node","id":"0","labels":["User"],"properties":{"id":5}}
			{"type":"relationship","id":"0","label":"KNOWS","properties":{"weight":2},"start":{"id":"0"},"end":{"id":"1"}}`,
		want: "0 :User original_id=5\n0>1 :KNOWS *2",
	},
	{name: "JSON Lines, bad line", content: "{\"src\":1,\"dst\":2}\n{\"src\":1,", refusal: "line 2"},
	{name: "JSON Lines, deep", content: `{"src":1,"dst":2,"a":` + strings.Repeat("[", 99) + strings.Repeat("]", 99) + "}", refusal: "nesting"},
	{name: "one JSON document", content: `{"nodes":[],"links":[]}`, refusal: "one JSON document"},
	{name: "workbook", content: "PK\x03\x04\x00", refusal: "save the sheet as CSV"},
	{name: "Parquet, cut short", file: File{Path: "a.parquet"}, content: "PAR1\x15\x00", refusal: "not a whole Parquet file"},
	{name: "vectors as edges", file: File{Path: "a.npy"}, content: "x", refusal: "--vectors"},
}

func TestGraphFormats(t *testing.T) { runCases(t, Edges, graphCases) }

var featureCases = []readCase{
	{name: "pairs", content: "a 7:0.5 3:1 # note\nb\n", want: "a features={[3 7] [1 0.5]}\nb features={[] []}"},
	{name: "LINQS", content: "a\t0\t1\tTheory\n", want: `a class="Theory" features={[1] [1]}`},
	{name: "class labels for ids", content: "1 3:1\n1 4:1\n", refusal: "line 2: the id \"1\" is listed twice"},
	{name: "index twice", content: "a 3:1 3:2\n", refusal: "feature 3 is given twice"},
}

func TestFeatures(t *testing.T) { runCases(t, Features, featureCases) }

func packed(values ...any) string {
	var all []byte
	for _, value := range values {
		all, _ = binary.Append(all, little, value) // All have a fixed size.
	}
	return string(all)
}

func npyFile(typ, fortran, shape string, data any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", typ, fortran, shape)
	return "\x93NUMPY\x01\x00" + packed(uint16(len(header))) + header + packed(data)
}

const (
	byID  = "a embedding=[1 2]\nb embedding=[0.5 -4]"
	byRow = "0 embedding=[1 2]\n1 embedding=[0.5 -4]"
)

var vectorCases = []readCase{
	{name: "word2vec", content: "2 2\na 1 2 \nb 0.5 -4 \n", want: byID},
	{name: "GloVe", content: "\" 1 2\n# 3 4\n. . . 5 6", want: "\" embedding=[1 2]\n# embedding=[3 4]\n. . . embedding=[5 6]"},
	{name: "savetxt", content: "1.0e0 2.0\n0.5 -4.0\n", want: byRow},
	{name: "binary", content: "2 2\na " + packed([]float32{1, 2}) + "\nb " + packed([]float32{0.5, -4}) + "\n", want: byID},
	{name: "fvecs", content: zipped(packed(int32(2), []float32{1, 2}, int32(2), []float32{0.5, -4})), want: byRow},
	{name: "npy", content: npyFile("<f8", "False", "(2, 2)", []float64{1, 2, 0.5, -4}), want: byRow},
	{name: "npy by columns", content: npyFile("<f4", "True", "(2, 2)", []float32{1, 0.5, 2, -4}), want: byRow},
	{name: "npy of halves", content: npyFile("<f2", "False", "(2, 2)", []uint16{0x3C00, 0x4000, 0x3800, 0xC400}), want: byRow},
	{name: "CSV", content: "id;x;y\na;1;2\nb;0,5;-4\n", want: byID},
	{name: "CSV of pandas", content: ",0,1\na,1,2\nb,0.5,-4\n", want: byID},
	{name: "CSV without a header", content: "a,1,2\nb,0.5,-4\n", want: byID},
	{name: "CSV without ids", file: File{Path: "v.csv"}, content: "1.0,2\n0.5,-4\n", want: byRow},
	{name: "CSV of lists", file: File{Path: "v.csv"}, content: "id,text,v\na,x,\"[1, 2]\"\nb,y,\"[0.5, -4]\"\n", want: byID},
	{name: "JSON Lines", content: `{"id":"a","v":[1,2]}` + "\n" + `{"id":"b","v":[0.5,-4]}`, want: byID},
	{name: "ids or numbers", content: "7,1,2\n8,0.5,-4\n", refusal: "--id 1, or --ids rows"},
	{name: "numbered ids", content: "user,x,y\n7,0.5,2\n8,0.5,1\n", refusal: "--id 1"},
	{name: "a column of classes", content: "id,x0,x1,x2,class\na,1,2,3,4\n", refusal: "--column class:ignore"},
	{name: "too few", content: "3 2\na 1 2\n", refusal: "announces 3 vectors"},
	{name: "ragged", content: "a 1 2\nb 1 2 3\n", refusal: "line 2"},
	{name: "NaN", content: "a 1 2\nb nan 2\n", refusal: "line 2: entry 1 of the vector is NaN"},
	{name: "npy, cut short", content: npyFile("<f4", "False", "(4000000000, 2)", []float32{1, 2, 3}), refusal: "row 2: the file is cut short"},
	{name: "npy of objects", content: npyFile("|O", "False", "(1, 1)", []byte{1}), refusal: "astype"},
	{name: "too wide", file: File{Path: "v.fvecs"}, content: packed(int32(1 << 30)), refusal: "it needs 1 to 65536"},
}

func TestVectorFormats(t *testing.T) { runCases(t, Vectors, vectorCases) }

func TestReadVectorsNeedsNoDatabase(t *testing.T) {
	var got []string
	path := writeFile(t, "q.fvecs", packed(int32(1), float32(5), int32(1), float32(6)))
	must(t, ReadVectors(t.Context(), path, func(id string, vector []float32) error {
		got = append(got, fmt.Sprint(id, vector))
		return nil
	}))
	wantText(t, fmt.Sprint(got, IsVectorFile(path), IsVectorFile("v.EMB.gz"), IsVectorFile("ids.txt")), "[0[5] 1[6]] true true false")
}

// FuzzImport gives every reader arbitrary bytes. It must not panic, and any refusal has to name the file.
func FuzzImport(f *testing.F) {
	kinds := []Kind{Edges, Features, Vectors, Nodes, Hyperedges}
	names := append([]string{""}, ImportFormats()...)
	for kind, cases := range [][]readCase{graphCases, featureCases, vectorCases} {
		for _, c := range cases {
			f.Add(uint8(kind), uint8(0), c.content)
		}
	}
	for format := range names {
		f.Add(uint8(format), uint8(format), "# id\nid,src,dst,members,time,a:int[]\n1,2,\"3\",4|5,1.2.2003,6;7\n")
		f.Add(uint8(0), uint8(format), "1 2 0.5\n2 3 1\n")
	}
	db := openDB(f)
	errRead := errors.New("read")
	f.Fuzz(func(t *testing.T, kind, format uint8, content string) {
		file := File{Kind: kinds[int(kind)%len(kinds)], Format: names[int(format)%len(names)]}.with(content)
		_, err := db.Load(context.Background(), kv.LoadOptions{}, func(l *kv.Loader) error {
			if _, err := Import(context.Background(), l, []File{file}, ImportOptions{}); err != nil {
				return err
			}
			return errRead
		})
		if fault, is := errors.AsType[*Error](err); !errors.Is(err, errRead) && (!is || fault.Path != "input") {
			t.Fatalf("got error %v", err)
		}
	})
}
