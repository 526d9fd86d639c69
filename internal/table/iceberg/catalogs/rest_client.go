package catalogs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/oribi-sql/oribi/internal/errs"
)

const (
	restTimeout      = time.Minute
	maxResponseBytes = 1 << 30
)

// restConfig is one entry of the file of catalogs. Secrets stay there, out of table properties.
type restConfig struct {
	Type       string `json:"type"` // rest if empty, or hadoop or hive
	URI        string `json:"uri"`
	Warehouse  string `json:"warehouse"`
	Prefix     string `json:"prefix"`
	Token      string `json:"token"`
	Credential string `json:"credential"` // id:secret
	Scope      string `json:"scope"`
	TokenURI   string `json:"oauth2-server-uri"`
}

type restClient struct {
	restConfig
	http http.Client

	mu    sync.Mutex
	token *oauth2.Token
}

// A statusError is an answer other than success.
type statusError struct {
	code    int
	message string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the REST catalog answered %d %s: %.500s", e.code, http.StatusText(e.code), e.message)
}

func statusOf(err error) int {
	if status, ok := errors.AsType[*statusError](err); ok {
		return status.code
	}
	return 0
}

// config reads the file each time, so that a catalog can be added or a secret changed without a restart.
func (c *Catalogs) config(name string) (restConfig, error) {
	text, err := os.ReadFile(c.configFile)
	if errors.Is(err, fs.ErrNotExist) {
		return restConfig{}, nil
	} else if err != nil {
		return restConfig{}, err
	}
	var configs map[string]restConfig
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&configs); err != nil {
		return restConfig{}, errs.Query("%s: %w", c.configFile, err)
	}
	return configs[name], nil
}

func (c *Catalogs) client(ctx context.Context, name string) (*restClient, error) {
	config, err := c.config(name)
	if err != nil {
		return nil, err
	}
	if config.URI == "" {
		return nil, errs.Query("there is no Iceberg catalog %.60q: use '%s', '%s' or '%s', or give its uri in %s", name, BuiltIn, HadoopTables, HadoopCatalog, c.configFile)
	}
	c.mu.Lock()
	client := c.clients[config]
	c.mu.Unlock()
	if client != nil {
		return client, nil
	}
	client = &restClient{restConfig: config, http: http.Client{Timeout: restTimeout}}
	client.URI = strings.TrimSuffix(config.URI, "/")
	var told struct{ Defaults, Overrides map[string]string }
	query := ""
	if config.Warehouse != "" {
		query = "?warehouse=" + url.QueryEscape(config.Warehouse)
	}
	if err := client.call(ctx, http.MethodGet, "config"+query, nil, &told); err != nil {
		return nil, fmt.Errorf("catalog %s: %w", name, err)
	}
	client.Prefix = cmp.Or(told.Overrides["prefix"], config.Prefix, told.Defaults["prefix"])
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clients[config] = client
	return client, nil
}

// bearer returns the token to send. It gets a new one in place of one that is about to expire, or was refused.
func (c *restClient) bearer(ctx context.Context, refused string) (string, error) {
	if c.Credential == "" {
		return c.Token, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.token.Valid() || c.token.AccessToken == refused {
		config := clientcredentials.Config{ClientSecret: c.Credential, TokenURL: cmp.Or(c.TokenURI, c.URI+"/v1/oauth/tokens"),
			Scopes: []string{cmp.Or(c.Scope, "catalog")}, AuthStyle: oauth2.AuthStyleInParams}
		if id, secret, ok := strings.Cut(c.Credential, ":"); ok {
			config.ClientID, config.ClientSecret = id, secret
		}
		token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, &c.http))
		if err != nil {
			return "", &statusError{http.StatusUnauthorized, "cannot get a token: " + err.Error()}
		}
		c.token = token
	}
	return c.token.AccessToken, nil
}

// call sends request, unless nil, as JSON to a path under /v1, and decodes the answer into response, unless nil.
func (c *restClient) call(ctx context.Context, method, path string, request, response any) (err error) {
	var body []byte
	if request != nil {
		if body, err = json.Marshal(request); err != nil {
			return err
		}
	}
	const tokenExpired = 419
	var token string
	for attempt := 1; ; attempt++ {
		if token, err = c.bearer(ctx, token); err != nil {
			return err
		}
		answer, err := c.send(ctx, method, path, token, body)
		if code := statusOf(err); attempt == 1 && c.Credential != "" && (code == http.StatusUnauthorized || code == tokenExpired) {
			continue
		}
		if err != nil || response == nil {
			return err
		}
		return json.Unmarshal(answer, response)
	}
}

func (c *restClient) send(ctx context.Context, method, path, token string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URI+"/v1/"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode < http.StatusMultipleChoices {
		return answer, err
	}
	var failure struct{ Error struct{ Message string } }
	_ = json.Unmarshal(answer, &failure) // A proxy's answer is not JSON, and is shown whole.
	return nil, &statusError{response.StatusCode, cmp.Or(failure.Error.Message, string(answer))}
}
