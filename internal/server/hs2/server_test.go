package hs2

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hive "github.com/beltran/gohive/hiveserver"

	"github.com/oribi-sql/oribi/internal/engine"
	"github.com/oribi-sql/oribi/internal/identity"
)

const endless = `WITH d AS (SELECT * FROM (VALUES (0 AS n), (1), (2), (3), (4), (5), (6), (7), (8), (9)) v),
	k AS (SELECT a.n * 100 + b.n * 10 + c.n AS n FROM d a, d b, d c)
	SELECT count(*) FROM k a, k b, k c, k e WHERE a.n + b.n + c.n + e.n + rand() < 0`

// serve starts a server on a free loopback port.
func serve(t testing.TB, server *Server) string {
	config := engine.Config{Dir: t.TempDir(), MemLimit: 1 << 30}
	if server.Auth != nil {
		config.Access.AdminUsers = []string{"root"}
	}
	var err error
	if server.Engine, err = engine.Open(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	ctx := t.Context() // A fuzz test may not ask for it later.
	go func() { stopped <- server.Serve(ctx, listener) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil || server.Engine.Close() != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

type client struct {
	testing.TB
	*hive.TCLIServiceClient
	socket  *thrift.TSocket
	session *hive.TSessionHandle
}

var background = context.Background()

func connect(t testing.TB, address string, configuration map[string]string) *client {
	c := &client{TB: t, socket: thrift.NewTSocketConf(address, &thrift.TConfiguration{SocketTimeout: time.Minute})}
	if err := c.socket.Open(); err != nil {
		t.Fatal(err)
	}
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewTBufferedTransport(c.socket, 1<<16), nil)
	c.TCLIServiceClient = hive.NewTCLIServiceClient(thrift.NewTStandardClient(protocol, protocol))
	opened, err := c.OpenSession(background, &hive.TOpenSessionReq{ClientProtocol: protocolVersion, Configuration: configuration})
	c.expect("")(opened, err)
	c.session = opened.SessionHandle
	return c
}

type reply interface{ GetStatus() *hive.TStatus }

// expect checks that a call fails with a message that holds failure, or succeeds if that is empty.
func (c *client) expect(failure string) func(reply, error) {
	return func(r reply, err error) {
		c.Helper()
		if err != nil {
			c.Fatal(err)
		}
		if got := r.GetStatus().GetErrorMessage(); (got == "") != (failure == "") || !strings.Contains(got, failure) {
			c.Fatalf("got the error %q, want %q", got, failure)
		}
	}
}

func (c *client) start(req hive.TExecuteStatementReq) *hive.TOperationHandle {
	c.Helper()
	req.SessionHandle = c.session
	started, err := c.ExecuteStatement(background, &req)
	c.expect("")(started, err)
	return started.OperationHandle
}

func (c *client) fetch(op *hive.TOperationHandle, rows int64) *hive.TFetchResultsResp {
	c.Helper()
	page, err := c.FetchResults(background, &hive.TFetchResultsReq{OperationHandle: op, MaxRows: rows})
	c.expect("")(page, err)
	return page
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never %s", what)
		}
	}
}

func TestPagesAndNulls(t *testing.T) {
	c := connect(t, serve(t, &Server{}), nil)
	op := c.start(hive.TExecuteStatementReq{Statement: `SELECT * FROM (VALUES (1 AS i, 1.50 AS d), (2, NULL), (3, 0.25)) v ORDER BY i`})
	first, second := c.fetch(op, 2), c.fetch(op, 2)
	decimals := first.Results.Columns[1].StringVal
	if !slices.Equal(decimals.Values, []string{"1.50", ""}) || !slices.Equal(decimals.Nulls, []byte{0b10}) || !first.GetHasMoreRows() {
		t.Errorf("first page: %v", first)
	}
	if !slices.Equal(second.Results.Columns[0].ByteVal.Values, []int8{3}) || second.Results.StartRowOffset != 2 {
		t.Errorf("second page: %v", second)
	}
}

func TestGetFunctionsListsStoredOnes(t *testing.T) {
	c := connect(t, serve(t, &Server{}), nil)
	c.fetch(c.start(hive.TExecuteStatementReq{Statement: "CREATE FUNCTION upper_half(x INT) RETURNS DOUBLE RETURN x / 2"}), 1)
	listed, err := c.GetFunctions(background, &hive.TGetFunctionsReq{SessionHandle: c.session, FunctionName: "upper%"})
	c.expect("")(listed, err)
	if got := c.fetch(listed.OperationHandle, 10).Results.Columns[5].StringVal.Values; !slices.Equal(got, []string{"upper", "upper_ascii", "upper_utf8", "upper_half(INT)"}) {
		t.Errorf("got %q", got)
	}
}

func TestOptionsFromConfigurationAndOverlay(t *testing.T) {
	c := connect(t, serve(t, &Server{}), map[string]string{"utf8_mode": "false", "hive.server2.anything": "x"})
	for want, overlay := range map[int32]map[string]string{2: nil, 1: {"UTF8_MODE": "true"}} {
		op := c.start(hive.TExecuteStatementReq{Statement: "SELECT length('é')", ConfOverlay: overlay})
		if got := c.fetch(op, 1).Results.Columns[0].I32Val.Values[0]; got != want {
			t.Errorf("with %v: got %d, want %d", overlay, got, want)
		}
	}
	c.expect("unknown query option")(c.ExecuteStatement(background,
		&hive.TExecuteStatementReq{SessionHandle: c.session, Statement: "SELECT 1", ConfOverlay: map[string]string{"nope": "1"}}))
}

func TestCancelFromAnotherConnection(t *testing.T) {
	address := serve(t, &Server{})
	c, other := connect(t, address, nil), connect(t, address, nil)
	op := c.start(hive.TExecuteStatementReq{Statement: endless, RunAsync: true})
	guessed := &hive.TOperationHandle{OperationId: &hive.THandleIdentifier{GUID: op.OperationId.GUID, Secret: make([]byte, 16)}}
	other.expect("unknown query")(other.CancelOperation(background, &hive.TCancelOperationReq{OperationHandle: guessed}))
	other.expect("")(other.CancelOperation(background, &hive.TCancelOperationReq{OperationHandle: op}))
	c.expect("was cancelled")(c.FetchResults(background, &hive.TFetchResultsReq{OperationHandle: op}))
	c.start(hive.TExecuteStatementReq{Statement: "SELECT 1"})
}

func TestHangingUpStopsQueries(t *testing.T) {
	server := &Server{}
	c := connect(t, serve(t, server), nil)
	c.start(hive.TExecuteStatementReq{Statement: endless, RunAsync: true})
	if err := c.socket.SetSocketTimeout(50 * time.Millisecond); err != nil {
		t.Fatal(err)
	}
	if _, err := c.ExecuteStatement(background, &hive.TExecuteStatementReq{SessionHandle: c.session, Statement: endless}); err == nil {
		t.Fatal("the endless query ended")
	}
	eventually(t, "ran both queries", func() bool { return len(server.Engine.Queries()) == 2 })
	if err := c.socket.Close(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "closed them", func() bool { return len(server.Engine.Queries()) == 0 })
}

func TestIdleTimeouts(t *testing.T) {
	server := &Server{IdleQueryTimeout: 10 * time.Millisecond}
	c := connect(t, serve(t, server), nil)
	op := c.start(hive.TExecuteStatementReq{Statement: endless, RunAsync: true})
	eventually(t, "closed the query", func() bool { return len(server.Engine.Queries()) == 0 })
	c.expect("QUERY_TIMEOUT_S")(c.FetchResults(background, &hive.TFetchResultsReq{OperationHandle: op}))

	c.start(hive.TExecuteStatementReq{Statement: "SET IDLE_SESSION_TIMEOUT=0.01"})
	eventually(t, "closed the session", func() bool { return server.sessions.find(c.session.SessionId, identity.User{}) == nil })
	c.expect("unknown session")(c.ExecuteStatement(background, &hive.TExecuteStatementReq{SessionHandle: c.session, Statement: "SELECT 1"}))
}

func TestHTTPClientIsTold(t *testing.T) {
	resp, err := http.Get("http://" + serve(t, &Server{}))
	if err != nil {
		t.Fatal(err)
	}
	if body, _ := io.ReadAll(resp.Body); !strings.Contains(string(body), "binary transport") || resp.Body.Close() != nil {
		t.Errorf("got %q", body)
	}
}

// BenchmarkSelectOne is the three calls of a synchronous client: execute, fetch and close.
func BenchmarkSelectOne(b *testing.B) {
	c := connect(b, serve(b, &Server{}), nil)
	for b.Loop() {
		op := c.start(hive.TExecuteStatementReq{Statement: "SELECT 1"})
		c.fetch(op, 100)
		c.expect("")(c.CloseOperation(background, &hive.TCloseOperationReq{OperationHandle: op}))
	}
}
