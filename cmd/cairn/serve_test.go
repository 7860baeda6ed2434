package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testgraph"
)

// startServer runs "cairn serve" on a new database until the test ends, and returns its folder and URL.
func startServer(t *testing.T, flags ...string) (folder, url string) {
	t.Helper()
	folder = filepath.Join(t.TempDir(), "served.db")
	messages, stderr := io.Pipe()
	ended := make(chan int, 1)
	go func() {
		ended <- run(t.Context(), append([]string{"serve", folder, "--create", "--listen", "127.0.0.1:0"}, flags...), io.Discard, stderr)
		_ = stderr.Close()
	}()
	t.Cleanup(func() {
		testgraph.Equal(t, "the server's status", <-ended, 0)
		_, err := os.Stat(filepath.Join(folder, noteFile))
		testgraph.Fails(t, err, os.ErrNotExist)
	})
	greeting, _ := bufio.NewReader(messages).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, messages) }()
	if url = regexp.MustCompile(`http://[\d.:]+`).FindString(greeting); url == "" {
		t.Fatalf("the server said %q", greeting)
	}
	return folder, url
}

// transcript runs a command line whose arguments are parted by "|" or else by spaces, with DB standing for db.
func transcript(ctx context.Context, line, db string) string {
	args := strings.Fields(line)
	if strings.Contains(line, "|") {
		args = strings.Split(line, "|")
	}
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "DB", db)
	}
	var stdout, stderr strings.Builder
	status := run(ctx, args, &stdout, &stderr)
	return strings.ReplaceAll(fmt.Sprintf("%s%sstatus %d", &stdout, &stderr, status), db, "DB")
}

func mustSay(t *testing.T, said string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(said, word) {
			t.Fatalf("%q is missing from:\n%s", word, said)
		}
	}
}

func TestCommandsDoTheSameByURL(t *testing.T) {
	t.Chdir(t.TempDir())
	nodes, edges := "id,label,big,price,born\n", "src,dst\n"
	for i := range 200 {
		nodes += fmt.Sprintf("%d,Item,%d,%d.0,2024-01-02\n", i, 1<<60+i, i)
	}
	for _, edge := range testgraph.Communities(4, 50, 4, 0.1) {
		edges += edge.From + "," + edge.To + "\n"
	}
	for name, text := range map[string]string{"nodes.csv": nodes, "edges.csv": edges, "Zoë \"new\".csv": "src,dst\n007,1\n", "bad.csv": "src,dst,weight\n1,2,3\n1,2,x\n"} {
		testgraph.Must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	t.Setenv(tokenVariable, "a-token-for-the-tests")
	// The limits are low enough that batches have to be split.
	_, url := startServer(t, "--max-rows", "150", "--max-body", "4KiB")
	for _, c := range []struct{ line, says string }{
		{"import DB --nodes nodes.csv --edges edges.csv", "edges  800"},
		{"import DB --edges edges.csv --sync --dry-run --format json", `"unchanged": 800`},
		{"import DB --edges bad.csv", "bad.csv, line 3"},
		{"import DB --edges missing.csv", "missing.csv: "},
		{"embed DB --dim 8 --walks 2 --length 20 --seed 3 --label Item --direction both --format json", `"embedded": 200`},
		{"embed DB --window 3 --format json", `"seed": 3`},
		{"embed DB --method line", "made by deepwalk"},
		{"import|DB|--label|Item|--nodes|nodes.csv|--edges|Zoë \"new\".csv", "nodes  1"},
		{"embed DB --label Item --replace --dim 8 --walks 2 --length 20 --property other --no-index --format json", `"embedded": 200`},
		{"embed DB --update --format json", `"updated": true`},
		{"index DB --property price", "status 0"},
		{"index DB --property prize", "no node has"},
		{"stats DB", "indexed"},
		{"stats DB --format json", `"deepwalk"`},
		{"similar DB 1 2 --show big,price,born,other,nope --why --format json", "11529215046068"},
		{"similar|DB|--like|1|--like|2|--unlike|3|--where|n.big > $least|--where|n.price < 99|--param|least=1152921504606846977", "1 + 2"},
		{"similar DB --all -k 3 --show nope --format csv", "\n199,"},
		{"similar DB 1 --recommend --exact", "status 0"},
		{"similar DB nobody", "no such node"},
		{"similar DB --all --property nothing", "no vector"},
		{"score DB --pairs edges.csv --format csv", "\n199,"},
		{"query|DB|MATCH p = (a {id: $id})-[e]->(b) RETURN p, e, b, {k: [b.born, b.price]} AS m, b.other|--param|id=\"1\"", "2024-01-02"},
		{"query|DB|MATCH p = ({id: '1'})-[e]->(b) RETURN p, e, b, b.big|--format|json", `"kind":"path"`},
		{"query|DB|MATCH (n:Nope) RETURN n", "no label"},
		{"query|DB|MATCH (n) SET n.a = 1", "column 11"},
		{"export DB --out vectors.npy", "200"},
		{"similar DB --queries vectors.npy -k 1", "\n199 "},
		{"import DB --vectors vectors.npy --property copy", "ids from vectors.ids.txt"},
		{"walk DB --walks 1 --length 3", "status 0"},
		{"erase DB 007", "erased"},
		{"erase DB 007", "nothing was erased"},
		{"check DB", "is sound: 200 nodes"},
	} {
		want := transcript(t.Context(), c.line, "local.db")
		mustSay(t, want, c.says)
		if got := transcript(t.Context(), c.line, url); got != want {
			t.Fatalf("%s gave by URL:\n%.2000s\nand on a folder:\n%.2000s", c.line, got, want)
		}
	}
	for _, line := range []string{"backup DB copy.db", "backup DB copy.backup", "restore copy.backup restored.db"} {
		mustSay(t, transcript(t.Context(), line, url), "status 0")
	}
	for _, db := range []string{"copy.db", "restored.db"} {
		testgraph.Equal(t, "stats of "+db, transcript(t.Context(), "stats DB", db), transcript(t.Context(), "stats DB", url))
	}
}

func TestServingExplainsWhatItRefuses(t *testing.T) {
	const token = "a-token-for-the-tests"
	tokenFile := filepath.Join(t.TempDir(), "token")
	testgraph.Must(t, os.WriteFile(tokenFile, []byte(token+"\n"), 0o600))
	t.Setenv(tokenVariable, "")
	t.Setenv(tokenFileVariable, tokenFile)
	folder, url := startServer(t)
	mustSay(t, transcript(t.Context(), "stats DB", folder), "in use", "a server holds it", url)
	mustSay(t, transcript(t.Context(), "stats DB", url+"/"), "status 0")
	mustSay(t, transcript(t.Context(), "check DB --repair", url), "does not work by URL")
	mustSay(t, transcript(t.Context(), "serve DB", url), "does not work by URL")
	mustSay(t, transcript(t.Context(), "restore a.backup DB", url), "does not work by URL")
	mustSay(t, transcript(t.Context(), "stats DB", strings.TrimPrefix(url, "http://")), "write http://")
	note, err := os.ReadFile(filepath.Join(folder, noteFile))
	testgraph.Must(t, err)
	testgraph.Equal(t, "the note", string(note), url+"\n")

	t.Setenv(tokenFileVariable, "")
	mustSay(t, transcript(t.Context(), "stats DB", url), "token is missing or wrong", tokenVariable)
	mustSay(t, transcript(t.Context(), "serve DB --listen :0", folder), "needs a token", tokenVariable)
}

func TestInterruptingCancelsTheJobOnTheServer(t *testing.T) {
	_, url := startServer(t)
	edges := filepath.Join(t.TempDir(), "edges.csv")
	testgraph.Must(t, os.WriteFile(edges, []byte("src,dst\na,b\nb,c\n"), 0o600))
	mustSay(t, transcript(t.Context(), "import|DB|--edges|"+edges, url), "status 0")
	ctx, interrupt := context.WithCancel(t.Context())
	time.AfterFunc(200*time.Millisecond, interrupt)
	mustSay(t, transcript(ctx, "embed DB --method line --samples 1e7 --negatives 100 --dim 4096", url), "interrupted", "status 130")
	mustSay(t, transcript(ctx, "import|DB|--append|--edges|"+edges, url), "interrupted", "status 130")
	mustSay(t, transcript(t.Context(), "check DB", url), "3 nodes and 2 edges") // It would wait for a job that went on.
}
