package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/oribi-sql/oribi/internal/admission"
	"github.com/oribi-sql/oribi/internal/cluster"
	"github.com/oribi-sql/oribi/internal/cluster/statestore"
	"github.com/oribi-sql/oribi/internal/logging"
	"github.com/oribi-sql/oribi/internal/server/guard"
	"github.com/oribi-sql/oribi/internal/server/hs2"
	"github.com/oribi-sql/oribi/internal/server/web"
	"github.com/oribi-sql/oribi/internal/storage/hdfs"
)

const (
	hs2Port        = 21050
	statestorePort = 24000
	webPort        = 25000
	exchangePort   = 27000
	hs2HTTPPort    = 28000
	flightPort     = 32010
)

var allRoles = []string{"statestore", "catalog", "coordinator", "executor"}

// serverConfig is the flags of oribi serve.
type serverConfig struct {
	cluster.Config
	hs2                        hs2.Server
	host                       string
	offset                     int
	security                   securityFlags
	roles, pools, allowedHosts []string
	fairScheduler, llamaSite   string
	log                        logging.Log
	logFormat                  string
	drain                      time.Duration
}

func (c *serverConfig) flags() *pflag.FlagSet {
	flags := newFlags("serve", &c.Engine)
	flags.StringVar(&c.host, "host", "127.0.0.1", "the `address` to listen on, by which other nodes reach this one too")
	flags.IntVar(&c.offset, "port-offset", 0, "a `number` to add to every port")
	flags.StringSliceVar(&c.allowedHosts, "allowed-hosts", nil, "a `list` of names by which HTTP clients may call this node, besides localhost and --host")
	flags.DurationVar(&c.hs2.IdleSessionTimeout, "idle-session-timeout", 24*time.Hour, "close a session that has been idle this long; 0 for never")
	flags.DurationVar(&c.hs2.IdleQueryTimeout, "idle-query-timeout", 30*time.Minute, "close a query that its client has left alone this long; 0 for never")
	flags.StringSliceVar(&c.Statestore, "join", nil, "the statestore of the cluster to join, as a `list` of its members' host:port; it may be an etcd of your own")
	flags.StringSliceVar(&c.roles, "roles", nil, "a `list` of statestore, catalog, coordinator and executor (default: all, or with --join the last two)")
	flags.DurationVar(&c.drain, "shutdown-deadline", 30*time.Second, "how long running queries may go on after SIGTERM")
	flags.StringArrayVar(&c.pools, "pool", nil, "an admission `pool`, such as \"etl max-running=4 max-memory=8g\"; may be repeated")
	flags.StringVar(&c.fairScheduler, "fair-scheduler-allocation-path", "", "read pools from Impala's fair-scheduler.xml at this `path`")
	flags.StringVar(&c.llamaSite, "llama-site-path", "", "read pools from Impala's llama-site.xml at this `path`")
	flags.IntVar(&c.hs2.MaxSessionsPerUser, "max-hs2-sessions-per-user", 10_000, "the `number` of sessions that one user may have open; all together may have ten times as many")
	c.security.add(flags)
	c.addAuthorizationFlags(flags)
	flags.TextVar(&c.log.Level, "log-level", &c.log.Level, "the lowest `level` to log: debug, info, warn or error")
	flags.StringVar(&c.logFormat, "log-format", "text", "the `form` of log lines: text or json")
	return flags
}

// complete checks the flags, and works out what follows from them.
func (c *serverConfig) complete(ctx context.Context) (err error) {
	ip, err := net.ResolveIPAddr("ip", c.host)
	if err != nil {
		return err
	}
	c.allowedHosts = append(c.allowedHosts, c.host)
	c.host = ip.String()
	if err := c.security.complete(ctx, c.Engine.Dir, ip.IP.IsLoopback(), c.Statestore != nil); err != nil {
		return err
	}
	c.Engine.Stores.Kerberos = hdfs.Login{Principal: c.security.config.Kerberos.Principal, Keytab: c.security.config.Kerberos.Keytab}
	if c.hs2.Auth = c.security.auth; c.security.cluster != nil {
		c.TLS = c.security.cluster.Config
	}
	c.Engine.Stores.Kerberos.Principal, c.Engine.Stores.Kerberos.Keytab = c.security.config.Kerberos.Principal, c.security.config.Kerberos.Keytab
	if c.roles == nil {
		if c.roles = allRoles; c.Statestore != nil {
			c.roles = allRoles[2:]
		}
	}
	for _, role := range c.roles {
		if !slices.Contains(allRoles, role) {
			return fmt.Errorf("role %q is none of %v (%w)", role, allRoles, errUsage)
		}
	}
	c.Executor, c.Catalog = slices.Contains(c.roles, "executor"), slices.Contains(c.roles, "catalog")
	if c.Engine.Pools, err = admission.ReadImpalaPools(c.fairScheduler, c.llamaSite); err != nil {
		return err
	}
	for _, text := range c.pools {
		pool, err := admission.ParsePool(text)
		if err != nil {
			return fmt.Errorf("%w (%w)", err, errUsage)
		}
		c.Engine.Pools = append(c.Engine.Pools, pool)
	}
	if len(c.Engine.Pools) > 0 && !c.Catalog {
		return fmt.Errorf("pools are set on the node with the catalog role, which admits all queries (%w)", errUsage)
	}
	return c.completeAuthorization(len(c.security.auth.Methods()) > 0)
}

func (c *serverConfig) address(port int) string {
	return net.JoinHostPort(c.host, strconv.Itoa(port+c.offset))
}

// listen opens a port for clients.
func (c *serverConfig) listen(port int) (net.Listener, error) {
	listener, err := net.Listen("tcp", c.address(port))
	return guard.Listen(listener, c.security.tls, c.security.maxConnections), err
}

// listFlags is told the memory limit in force, as that flag keeps no text of its value.
func listFlags(flags *pflag.FlagSet, memLimit int64) (list []web.Flag) {
	flags.VisitAll(func(f *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(f)
		value := shownValue(f)
		if f.Name == "mem-limit" {
			value = strconv.FormatInt(memLimit, 10)
		}
		list = append(list, web.Flag{Name: f.Name, Value: value, Set: f.Changed, Usage: usage})
	})
	return list
}

const ballastShare, maxBallast = 128, 128 << 20

func runServer(ctx context.Context, args []string) (err error) {
	var c serverConfig
	flags := c.flags()
	if err := parseFlags(flags, args); err != nil {
		return err
	}
	logger, err := c.log.Logger(os.Stderr, c.logFormat)
	if err != nil {
		return fmt.Errorf("%w (%w)", err, errUsage)
	}
	slog.SetDefault(logger)
	if err := c.complete(ctx); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	// Queries fill the cores that there were at start-up. A spare thread answers clients and other
	// nodes meanwhile, which would otherwise wait for Go to preempt a worker.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	webListener, err := c.listen(webPort)
	if err != nil {
		return err
	}
	site := web.Start(webListener, c.security.gate(c.allowedHosts, c.security.webCallback))
	defer func() { err = errors.Join(err, site.Close()) }()
	var clients *clientPorts
	if slices.Contains(c.roles, "coordinator") {
		if clients, err = c.listenForClients(); err != nil {
			return err
		}
	}
	if c.Statestore == nil || slices.Contains(c.roles, "statestore") {
		if c.Statestore == nil {
			c.Statestore = []string{c.address(statestorePort)}
		}
		store, err := statestore.Start(ctx, statestore.ServerConfig{Dir: filepath.Join(c.Engine.Dir, "statestore"), Address: c.address(statestorePort), Members: c.Statestore, TLS: c.security.cluster})
		if err != nil {
			return err
		}
		defer store.Close()
	}
	c.Address = c.address(exchangePort)
	node, err := cluster.Start(ctx, c.Config)
	if err != nil {
		return err
	}
	// The live heap is small, so Go would collect after every few queries and slow them. Memory that is
	// never touched makes it wait for that much more garbage.
	defer runtime.KeepAlive(make([]byte, min(node.Engine.Memory().Limit()/ballastShare, maxBallast)))
	if c.Catalog {
		if err := node.Engine.FollowRanger(ctx); err != nil {
			return errors.Join(err, node.Close())
		}
	}
	slog.Info("joined the cluster", "address", c.Address, "roles", c.roles, "dir", c.Engine.Dir)
	site.Attach(web.Node{Engine: node.Engine, Address: c.Address, Members: node.Members, Entries: node.Entries, Log: &c.log,
		Coordinator: clients != nil, Flags: listFlags(flags, node.Engine.Memory().Limit())})
	slog.Info("serving the web UI", "address", c.security.scheme()+webListener.Addr().String(), "logins", c.security.auth.Methods())
	serving, stopServing := context.WithCancel(context.Background())
	defer stopServing()
	go func() {
		defer stopServing()
		select {
		case <-ctx.Done():
		case deadline := <-node.ShutdownRequests():
			if deadline >= 0 {
				c.drain = deadline
			}
		}
		site.Drain()
		node.Drain(c.drain)
	}()
	if clients != nil {
		err = c.serveClients(serving, clients, node.Engine)
	} else {
		<-serving.Done()
	}
	return errors.Join(err, node.Close())
}
