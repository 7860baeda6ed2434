package graphio

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"

	"github.com/cairn/cairn/kv"
)

func zipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // A buffer takes everything.
	_ = w.Close()
	return packed.String()
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "src,dst,weight,time\nZoë,007,1.5,2024-01-31\n007,7,2,2024-02-01\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	must(t, err)
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	var cases []readCase
	for name, content := range map[string]string{
		"clean":             clean,
		"gzip":              zipped(clean),
		"tabs":              swap(",", "\t"),
		"pipes":             swap(",", "|"),
		"aligned":           swap(",", "  \t "),
		"padded":            swap(",", " , "),
		"decimal commas":    swap(",", ";", ".", ","),
		"CRLF":              swap("\n", "\r\n"),
		"CR":                swap("\n", "\r"),
		"mark":              "\uFEFF" + clean,
		"UTF-16":            utf16,
		"other names":       swap("src,dst,weight,time", "Source ID,TARGET_ID,Weight,Timestamp"),
		"title":             "Edges from May to June\n\nExported by:,Ana\n" + clean,
		"comments":          "# a, b\n% c\n" + swap("\n007", "\n# d\n007"),
		"header in comment": "# Nodes: 3\n# " + swap(",", " "),
		"empty rows":        swap("\n", "\n,,,\n \n"),
		"trailing commas":   swap("\n", ",\n"),
		"quotes":            `"` + strings.TrimSuffix(swap(",", `","`, "\n", "\"\n\""), `"`),
		"row numbers":       swap("src", ",src", "Zoë", "0,Zoë", "\n007", "\n1,007"),
		"seconds":           swap("2024-01-31", "1706659200", "2024-02-01", "1706745600"),
		"milliseconds":      swap("2024-01-31", "1706659200000", "2024-02-01", "1706745600000"),
		"zones":             swap("2024-01-31", "2024-01-31T01:00:00+01:00", "2024-02-01", "2024-02-01 00:00:00.000+0000"),
		"day first":         swap("2024-01-31", "31/01/2024", "2024-02-01", "01/02/2024"),
		"month first":       swap("2024-01-31", "1/31/2024", "2024-02-01", "2/1/2024 12:00 AM"),
	} {
		cases = append(cases, readCase{name: name, content: content, want: "007>7 *2 @2024-02-01\nZoë>007 *1.5 @2024-01-31"})
	}
	runCases(t, Edges, cases)
}

func TestEdgeTables(t *testing.T) {
	const orders = "id,user_id,product_id,quantity\n9,1,1,3\n"
	runCases(t, Edges, []readCase{
		{name: "no header", content: "1 2\n2 3\n", want: "1>2\n2>3"},
		{name: "no header, names", content: "New York,Oslo\nOslo,Los Angeles\n", want: "New York>Oslo\nOslo>Los Angeles"},
		{name: "no header, title", content: "The karate club\n1 2\n2 3\n", want: "1>2\n2>3"},
		{name: "0,1 is an edge", content: "0,1\n1,2\n", want: "0>1\n1>2"},
		{name: "v1 v2 is an edge", content: "v1 v2\nv2 v3\n", want: "v1>v2\nv2>v3"},
		{name: "placeholders", content: "V1,V2,V3\n1,2,5\n", want: "1>2 V3=5"},
		{name: "comment or data", content: "#Nodes 3\n1 2\n2 3\n", refusal: "--skip 1 or --header no"},
		{name: "label without nodes", file: File{Labels: []string{"A"}}, content: "1 2\n", refusal: "lists no nodes"},
		{name: "hashtags", content: "#go #rust\n#rust #c\n", want: "#go>#rust\n#rust>#c"},
		{name: "header or data", content: "ana,dune\nbo,emma\n", refusal: "--header yes or --header no"},
		{name: "header or data, settled", file: File{Header: "no"}, content: "ana,dune\nbo,emma\n", want: "ana>dune\nbo>emma"},
		{name: "unknown ends", content: orders, refusal: "line 1: the columns (\"id, user_id, product_id, quantity\") do not show"},
		{name: "unknown ends of two", content: "user,item\n1,2\n", refusal: "--from COLUMN --to COLUMN"},
		{
			name: "named ends", file: File{From: "User_ID", To: "3", FromSpace: "U", ToSpace: "P", Type: "BOUGHT"},
			content: orders, want: "P:1 :P\nU:1 :U\n" + `U:1>P:1 :BOUGHT id="9" quantity=3`,
		},
		{name: "misspelt flag", file: File{Weight: "wieght"}, content: "src,dst\na,b\n", refusal: "--weight wieght names none"},
		{name: "start and end are dates", content: "who,what,start,end\na,b,2020-01-01,2021-01-01\n", refusal: "--from"},
		{name: "weight or time", content: "1 2 5\n2 3 6\n", refusal: "--weight 3 or --time 3"},
		{name: "weight or time, settled", file: File{Time: "3"}, content: "1 2 5\n", want: "1>2 @1970-01-01T00:00:05Z"},
		{name: "fractions are weights", content: "a b 0,5\nb c 1,5\n", want: "a>b *0.5\nb>c *1.5"},
		{name: "triples", content: "a knows b\nb knows c\n", refusal: "--columns src,type,dst"},
		{name: "triples, settled", file: File{Columns: []string{"src", "type", "dst"}}, content: "a knows b\nb knows c\n", want: "a>b :knows\nb>c :knows"},
		{name: "day or month", content: "src,dst,time\na,b,01/02/2024\n", refusal: `line 2: column "time": "01/02/2024" is ambiguous: give --dates`},
		{name: "day or month, settled", file: File{Dates: "mdy"}, content: "src,dst,time\na,b,01/02/2024\n", want: "a>b @2024-01-02"},
		{name: "digits as dates", content: "src,dst,date\na,b,20240131\n", refusal: "--dates ymd"},
		{name: "spreadsheet days", file: File{TimeUnit: "days"}, content: "src,dst,date\na,b,45322.5\n", want: "a>b @2024-01-31T12:00:00Z"},
		{name: "two units", content: "src,dst,time\na,b,1706659200\na,b,1706659200000\n", refusal: "line 3: column \"time\": 1706659200000 looks like"},
		{name: "thousand or fraction", content: "src;dst;weight\na;b;1.234\n", refusal: "--decimal point"},
		{name: "thousands", content: "src;dst;weight\na;b;1.234\na;c;0,5\n", want: "a>b *1234\na>c *0.5"},
		{name: "not UTF-8", content: "src,dst\na,Zo\xEB\n", refusal: "line 2: the text is not UTF-8; name its encoding"},
		{name: "not UTF-8, settled", file: File{Encoding: "latin1"}, content: "src,dst\na,Zo\xEB\n", want: "a>Zoë"},
		{name: "inch marks", content: "src,dst\n5\" disk,\"a \"\"b\"\"\nc\"\n", want: "5\" disk>a \"b\"\nc"},
		{name: "open quote", content: "src,dst\n\"a,b\nc,d\n", refusal: "line 2: a quotation mark is never closed"},
		{name: "bad weight", content: "src,dst,weight\na,b,1\n\na,c,heavy\n", refusal: `input, line 4: column "weight": "heavy" is not a number`},
		{name: "no target", content: "src,dst\na,\n", refusal: "line 2: the target (column \"dst\") is empty"},
		{name: "extra cell", content: "src,dst\na,b,c\n", refusal: `line 2: the table has 2 columns, but the row "a,b,c" has 3`},
		{name: "ragged", content: "1 2\n1 2 3\n2 3\n", refusal: "--as adjlist"},
		{name: "joined files", content: "src,dst\na,b\nsrc,dst\n", refusal: "line 3: the header comes again"},
		{name: "empty", content: "\n", refusal: "the file is empty"},
		{name: "cut short", content: zipped("src,dst\na,b\n")[:24], refusal: "cut short"},
		{name: "Gephi", content: "Source,Target,Type,Weight\na,b,Undirected,2\n", want: "a>b *2"},
		{name: "neo4j-admin", content: ":START_ID(A),n:int[],:END_ID(B),:TYPE,x\n1,2;3,1,R,4\n", want: "A:1 :A\n" + `A:1>B:1 :R n=(2 3) x="4"` + "\nB:1 :B"},
		{name: "Gremlin", content: "~from,~to,~label\na,b,knows\n", want: "a>b :knows"},
		{name: "other delimiter", content: "1:2\n2:3\n", refusal: "--delimiter"},
		{name: "LDBC", content: "Person.id|Tag.id\n1|1\n", want: "Person:1 :Person\nPerson:1>Tag:1\nTag:1 :Tag"},
	})
}

func TestNodeTables(t *testing.T) {
	runCases(t, Nodes, []readCase{
		{
			name:    "types",
			content: "id,n,x,ok,born,zip,code,big\n1,1,1,true,2001-02-03,10115,12,1\n2,NA,2.5,FALSE,,20095,007,99999999999999999999\n",
			want:    `1 big="1" born=2001-02-03 code="12" n=1 ok=true x=1.0 zip="10115"` + "\n" + `2 big="99999999999999999999" code="007" ok=false x=2.5 zip="20095"`,
		},
		{name: "dates", content: "id,born\n1,03/02/2001\n2,13/02/2001\n", want: "1 born=2001-02-03\n2 born=2001-02-13"},
		{
			name:    "amounts",
			content: "id,usd,eur,mixed,word\n1,\"$1,234.50\",\"12,50 €\",$1,$ale\n2,-$3,7 €,£2,$\n",
			want:    `1 eur=12.5 mixed="$1" usd=1234.5 word="$ale"` + "\n" + `2 eur=7.0 mixed="£2" usd=-3.0 word="$"`,
		},
		{name: "Namibia", content: "id,country\n1,NA\n2,NO\n", want: "1 country=\"NA\"\n2 country=\"NO\""},
		{name: "labels", file: File{Labels: []string{"C"}}, content: "ID,LABEL\n1,A|B\n", want: "1 :A :B :C"},
		{name: "display names", content: "Id,Label\n1,Ana\n2,Bo\n3,Cy\n", want: "1 Label=\"Ana\"\n2 Label=\"Bo\"\n3 Label=\"Cy\""},
		{name: "id space", file: File{IDSpace: "User"}, content: "user_id,age\n1,30\n", want: "User:1 :User age=30"},
		{name: "other id", file: File{ID: "email"}, content: "id,email\n1,a@b\n", want: `a@b original_id="1"`},
		{name: "one column", content: "id\nNew York\nLos Angeles\n", want: "Los Angeles\nNew York"},
		{name: "pipes in a column", content: "id,class\n1,2|3|4\n2,5|6|7\n", want: "1 class=\"2|3|4\"\n2 class=\"5|6|7\""},
		{name: "formula", content: "id,f\n'=1,'-x\n", want: `=1 f="-x"`},
		{name: "declared", file: File{ColumnTypes: map[string]string{"a": "string", "b": "ignore"}}, content: "id,a,b\n1,2,3\n", want: `1 a="2"`},
		{name: "twice", content: "id\n1\n1\n", refusal: `line 3: the id "1" is listed twice`},
		{name: "twice, merged", file: File{Merge: true}, content: "id,a,b\n1,2,\n1,,3\n", want: "1 a=2 b=3"},
		{name: "no header", content: "1 5\n2 5\n", refusal: "--columns id,label"},
		{name: "same names", content: "id,a,a\n1,2,3\n", refusal: `two columns are named "a"`},
		{name: "long line", content: "id\n" + strings.Repeat("x", MaxRowBytes+2*blockBytes), refusal: "line 2: the row is longer than the limit"},
		{name: "many columns", content: "id" + strings.Repeat(",", MaxColumns), refusal: "columns"},
	})
}

func TestHyperedgeTables(t *testing.T) {
	runCases(t, Hyperedges, []readCase{
		{name: "header", content: "members,weight\na|b,2\n", want: "[a b] *2\na\nb"},
		{name: "one column", content: "members\na|b\nb|c\n", want: "[a b]\n[b c]\na\nb\nc"},
		{name: "other separators", content: "members\na;b\nb;c\n", refusal: "joined by |"},
		{name: "bare", content: "1,2,3\n2,3\n", want: "1\n2\n3\n[1 2 3]\n[2 3]"},
		{name: "bare with more", content: "1|2,5\n3,5\n", refusal: "--columns members"},
	})
}

func TestTheLastRowCanChangeAType(t *testing.T) {
	db, table := openDB(t), []byte("id,code\n")
	for i := range 30 * sampleLines {
		table = fmt.Appendf(table, "%d,%d\n", i, i)
	}
	mustLoad(t, db, File{Kind: Nodes}.with(string(table)+"last,007\n"))
	must(t, db.View(func(s *kv.Snapshot) error {
		node, err := s.Node("5")
		wantText(t, spellProps(node.Props), ` code="5"`)
		return err
	}))
}

// FuzzSplit compares the splitter with encoding/csv, wherever that accepts the row and there are no blanks to trim.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"a,b", `"a,b","c""d",`, "\"a\nb\",c", `a"b`, `"a"b`, `""`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(text, "\n")
		next := func() (line string, more bool) {
			if more = len(lines) > 0; more {
				line, lines = lines[0], lines[1:]
			}
			return line, more
		}
		top, _ := next()
		got, gotErr := (&splitter{delimiter: ','}).split(top, next)
		want, err := csv.NewReader(strings.NewReader(text)).Read()
		if err == nil && top != "" && !strings.ContainsAny(text, " \t\r") && (gotErr != nil || !slices.Equal(got, want)) {
			t.Fatalf("got %q and %v, want %q", got, gotErr, want)
		}
	})
}
