package iceberg_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/oribi-sql/oribi/internal/sqltest"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

// A faultyCatalog serves one table over REST, and takes new snapshots. It has the faults that a real one cannot be made to have.
type faultyCatalog struct {
	sync.Mutex
	meta    *spec.Metadata
	token   int
	answers []int  // for the next commits
	late    func() // a commit that was answered with 504, and has yet to happen
}

func (c *faultyCatalog) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.Lock()
	defer c.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.URL.Path == "/v1/oauth/tokens" && r.FormValue("client_secret") == "secret":
		c.token++
		_, _ = fmt.Fprintf(w, `{"access_token": "t%d", "token_type": "bearer", "expires_in": 3600}`, c.token)
	case r.Header.Get("Authorization") != fmt.Sprint("Bearer t", c.token):
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/v1/config":
		_, _ = fmt.Fprint(w, `{"overrides": {"prefix": "lake"}}`)
	case r.URL.Path != "/v1/lake/namespaces/default/tables/remote":
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet:
		_, _ = fmt.Fprintf(w, `{"metadata": %s}`, must(c.meta.Encode()))
	default:
		var request struct {
			Updates []struct{ Snapshot *spec.Snapshot }
		}
		must(0, json.NewDecoder(r.Body).Decode(&request))
		apply := func() {
			s := request.Updates[0].Snapshot
			c.meta = c.meta.Successor()
			c.meta.Snapshots, c.meta.LastSequence = append(c.meta.Snapshots, s), s.Sequence
			c.meta.SetHead(spec.MainBranch, s.ID)
		}
		answer := c.answers[0]
		if c.answers = c.answers[1:]; answer == http.StatusGatewayTimeout {
			c.late = apply
		} else if answer != http.StatusConflict {
			apply()
		}
		w.WriteHeader(answer)
	}
}

func (c *faultyCatalog) set(change func()) {
	c.Lock()
	defer c.Unlock()
	change()
}

func TestRESTFaults(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE model (i INT) STORED AS ICEBERG")
	c := &faultyCatalog{meta: must(spec.Read(t.Context(), f.engine.Catalog().Store, f.run("SELECT `file` FROM default.model.metadata_log_entries"))),
		answers: []int{http.StatusConflict, http.StatusOK, http.StatusInternalServerError, http.StatusGatewayTimeout}}
	server := httptest.NewServer(c)
	defer server.Close()
	f.check(os.WriteFile(filepath.Join(f.dir, "iceberg-catalogs.json"), fmt.Appendf(nil, `{"lake": {"uri": %q, "credential": "id:secret"}}`, server.URL), 0o600))
	f.run("CREATE EXTERNAL TABLE remote STORED AS ICEBERG TBLPROPERTIES ('iceberg.catalog'='lake')")

	c.set(func() { c.token++ }) // The client's token is no longer good.
	f.expect("INSERT INTO remote VALUES (1); SELECT * FROM remote", "1")
	f.expect("INSERT INTO remote VALUES (2); SELECT * FROM remote", "1, 2")
	if _, err := sqltest.Rows(t.Context(), f.session, "INSERT INTO remote VALUES (3)"); err == nil || !strings.Contains(err.Error(), "unknown") {
		t.Fatalf("got %v; want an unknown outcome", err)
	}
	c.set(func() { c.late() })
	f.expect("SELECT * FROM remote", "1, 2, 3")
}
