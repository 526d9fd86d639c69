package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/exec"
	"github.com/oribi-sql/oribi/internal/server/calls"
)

// protocol changes whenever plans, frames or messages do. It is part of the service's name.
const protocol = 3

const (
	maxMessageBytes   = 1<<31 - 1
	windowBytes       = 1 << 20
	socketBufferBytes = 256 << 10
	// A peer that answers no ping for this long is taken to be gone. gRPC allows no shorter interval.
	pingEvery, pingTimeout = 10 * time.Second, 5 * time.Second
)

var serviceName = "oribi.v" + strconv.Itoa(protocol) + ".Node"

// bytesCodec leaves messages as they are. Rows travel as frames, and all else as gob.
type bytesCodec struct{}

func (bytesCodec) Name() string { return "oribi" }

func (bytesCodec) Marshal(v any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.NewBuffer(v.(*[]byte), framePool{})}, nil
}

func (bytesCodec) Unmarshal(data mem.BufferSlice, v any) error {
	message := exec.NewFrame(data.Len())[:data.Len()]
	data.CopyTo(message)
	*v.(*[]byte) = message
	return nil
}

// framePool takes back the messages that gRPC has written.
type framePool struct{}

func (framePool) Get(length int) *[]byte { return new(exec.NewFrame(length)[:length]) }
func (framePool) Put(frame *[]byte)      { exec.FreeFrame(*frame) }

// A stream is one call, from either end. Every method is a stream in both directions.
type stream struct {
	grpc interface {
		Context() context.Context
		SendMsg(any) error
		RecvMsg(any) error
	}
	peer string // empty on the serving end
}

// A lostError says that a node could not be reached.
type lostError struct {
	address string
	cause   error
}

func (e *lostError) Error() string {
	return fmt.Sprintf("lost the node at %s: %s", e.address, status.Convert(e.cause).Message())
}

// sendBytes takes data over.
func (s stream) sendBytes(data []byte) error {
	err := s.grpc.SendMsg(&data)
	if errors.Is(err, io.EOF) { // the call has ended, and receiving tells why
		_, err = s.receiveBytes()
	}
	return err
}

// receiveBytes returns io.EOF once the other end has finished without an error.
func (s stream) receiveBytes() (data []byte, err error) {
	if err = s.grpc.RecvMsg(&data); err == nil || errors.Is(err, io.EOF) || s.peer == "" {
		return data, err
	}
	return nil, fromWire(s.peer, err)
}

func send[T any](s stream, message T) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(message); err != nil {
		return errs.Internal("encoding %T: %w", message, err)
	}
	return s.sendBytes(data.Bytes())
}

func receive[T any](s stream) (message T, err error) {
	data, err := s.receiveBytes()
	if err != nil {
		return message, err
	}
	return decode[T](data)
}

func decode[T any](data []byte) (message T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&message)
	return message, err
}

// toWire keeps an error's class.
func toWire(err error) error {
	if err == nil {
		return nil
	}
	return status.Errorf(codes.Aborted, "%d %s", errs.ClassOf(err), strings.ToValidUTF8(err.Error(), "?"))
}

func fromWire(peer string, err error) error {
	switch s := status.Convert(err); s.Code() {
	case codes.Aborted:
		number, text, _ := strings.Cut(s.Message(), " ")
		class, _ := strconv.Atoi(number) // 0 is Unclassified
		return errs.New(errs.Class(class), "%s", text)
	case codes.Unimplemented:
		return errs.New(errs.Retryable, "the node at %s does not speak protocol %d; run one version of Oribi on all nodes", peer, protocol)
	}
	return errs.New(errs.Retryable, "%w", &lostError{peer, err})
}

func transportOf(config *tls.Config) credentials.TransportCredentials {
	if config == nil {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(config)
}

func newServer(transport credentials.TransportCredentials, methods map[string]func(stream) error) *grpc.Server {
	server := grpc.NewServer(grpc.Creds(transport), grpc.ForceServerCodecV2(bytesCodec{}), grpc.WriteBufferSize(socketBufferBytes), grpc.MaxRecvMsgSize(maxMessageBytes), grpc.WaitForHandlers(true),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingEvery, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second}))
	service := &grpc.ServiceDesc{ServiceName: serviceName}
	for name, serve := range methods {
		recovering := func(s stream) (err error) {
			defer calls.Time("Cluster", name)()
			defer errs.Recover(&err)
			return serve(s)
		}
		service.Streams = append(service.Streams, grpc.StreamDesc{StreamName: name, ServerStreams: true, ClientStreams: true,
			Handler: func(_ any, s grpc.ServerStream) error { return toWire(recovering(stream{grpc: s})) }})
	}
	server.RegisterService(service, nil)
	return server
}

// peers keeps one connection to each node.
type peers struct {
	transport   credentials.TransportCredentials
	mu          sync.Mutex
	connections map[string]*grpc.ClientConn
}

func (p *peers) connect(address string) (connection *grpc.ClientConn, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if connection = p.connections[address]; connection != nil {
		return connection, nil
	}
	connection, err = grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(p.transport), grpc.WithNoProxy(), grpc.WithReadBufferSize(socketBufferBytes),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(bytesCodec{}), grpc.MaxCallRecvMsgSize(maxMessageBytes)),
		grpc.WithInitialWindowSize(windowBytes), grpc.WithInitialConnWindowSize(16*windowBytes),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingEvery, Timeout: pingTimeout}),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.5, MaxDelay: 500 * time.Millisecond}, MinConnectTimeout: pingTimeout}))
	if err == nil {
		p.connections[address] = connection
	}
	return connection, err
}

// call starts a method with its first message. The call lasts until ctx ends.
func call[T any](ctx context.Context, p *peers, address, method string, first T) (stream, error) {
	connection, err := p.connect(address)
	if err != nil {
		return stream{}, err
	}
	s, err := connection.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, "/"+serviceName+"/"+method)
	if err != nil {
		return stream{}, fromWire(address, err)
	}
	return stream{s, address}, send(stream{s, address}, first)
}

// ask makes a call with one answer.
func ask[Answer, Question any](ctx context.Context, p *peers, address, method string, question Question) (answer Answer, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s, err := call(ctx, p, address, method, question)
	if err != nil {
		return answer, err
	}
	return receive[Answer](s)
}

// eachFrame passes on the rest of a stream's messages.
func (s stream) eachFrame(use func([]byte) error) error {
	for {
		frame, err := s.receiveBytes()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(frame)
		}
		if err != nil {
			return err
		}
	}
}

func (p *peers) close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, connection := range p.connections {
		err = errors.Join(err, connection.Close())
	}
	return err
}
