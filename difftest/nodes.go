package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"github.com/oribi-sql/oribi/internal/cluster"
	"github.com/oribi-sql/oribi/internal/cluster/statestore"
	"github.com/oribi-sql/oribi/internal/engine"
)

func engineConfig(dir string, node int) engine.Config {
	return engine.Config{Dir: filepath.Join(dir, fmt.Sprint("node", node)), MemLimit: 2 << 30,
		QueryOptions: "exec_time_limit_s=20,exec_single_node_rows_threshold=0"}
}

// onEngine calls use with an engine that stands alone, or that coordinates a cluster inside this process.
func onEngine(ctx context.Context, dir string, nodes int, use func(*engine.Engine) error) (err error) {
	if nodes == 1 {
		e, err := engine.Open(ctx, engineConfig(dir, 0))
		if err != nil {
			return err
		}
		return errors.Join(use(e), e.Close())
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := free.Addr().String()
	if err := free.Close(); err != nil {
		return err
	}
	store, err := statestore.Start(ctx, statestore.ServerConfig{Dir: filepath.Join(dir, "statestore"), Address: address})
	if err != nil {
		return err
	}
	defer store.Close()
	started := make([]*cluster.Node, nodes)
	for i := range started {
		started[i], err = cluster.Start(ctx, cluster.Config{Address: "127.0.0.1:0", Statestore: []string{address},
			Executor: true, Catalog: i == 0, Engine: engineConfig(dir, i)})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, started[i].Close()) }()
	}
	for started[0].Executors() < nodes {
		time.Sleep(10 * time.Millisecond)
	}
	return use(started[0].Engine)
}
