package entrance

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// listPorts is asked for in the place of a port's number.
const listPorts = 0

// Door leads in to the ports on a sandbox's loopback. Connections can only leave a sandbox, so the entrance keeps one
// open to the door. It sends the door's key, and is told which port to join that connection to.
type Door struct {
	listener net.Listener
	key      string
	// waiting hands over the connections that have sent the key.
	waiting chan net.Conn
}

// OpenDoor returns a door that lasts until ctx ends.
func OpenDoor(ctx context.Context) (*Door, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	d := &Door{listener: listener, key: rand.Text(), waiting: make(chan net.Conn)}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go d.offer(ctx, conn)
		}
	}()
	return d, nil
}

func (d *Door) offer(ctx context.Context, conn net.Conn) {
	key := make([]byte, len(d.key))
	if _, err := io.ReadFull(conn, key); err == nil && string(key) == d.key {
		select {
		case d.waiting <- conn:
			return
		case <-ctx.Done():
		}
	}
	_ = conn.Close() // Nothing was written.
}

// Address is the local port that the sandbox must be able to reach.
func (d *Door) Address() string { return d.listener.Addr().String() }

// Admitting is the beginning of a command line with which this program serves the door while a command runs.
func (d *Door) Admitting(program string) []string {
	return []string{program, admitWord, d.key + "@" + d.Address()}
}

// Dial connects to a port inside. If nothing listens there, the connection ends at once.
func (d *Door) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	select {
	case conn := <-d.waiting:
		_, _ = fmt.Fprintf(conn, "%05d", port) // A failure shows at the connection's first use.
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Ports lists those that have been opened inside since the command began. Only Linux can tell.
func (d *Door) Ports(ctx context.Context) (ports []uint16) {
	conn, err := d.Dial(ctx, listPorts)
	if err != nil {
		return nil
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	for port := uint16(0); len(ports) < 100; ports = append(ports, port) {
		if _, err := fmt.Fscan(conn, &port); err != nil {
			break
		}
	}
	return ports
}

// admit returns only if it fails.
func admit(door string, command []string) error {
	key, address, _ := strings.Cut(door, "@")
	before := listeningPorts()
	go func() {
		for {
			conn, err := net.Dial("tcp", address) //nolint:noctx,gosec // It is the door, on loopback.
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, key) // A failure shows in the read.
			digits := make([]byte, 5)
			if _, err := io.ReadFull(conn, digits); err != nil {
				return
			}
			port, _ := strconv.Atoi(string(digits))
			go answer(conn, port, before)
		}
	}()
	return supervise(command, "", nil)
}

func answer(conn net.Conn, port int, before []uint64) {
	defer conn.Close()
	if port == listPorts {
		for _, open := range listeningPorts() {
			if !slices.Contains(before, open) {
				fmt.Fprintln(conn, open)
			}
		}
		return
	}
	for _, host := range []string{"127.0.0.1", "::1"} {
		if server, err := net.Dial("tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil { //nolint:noctx // It is on loopback.
			defer server.Close()
			Join(conn, server)
			return
		}
	}
}

// listeningPorts reads Linux's tables of sockets, in which the state 0A is LISTEN.
func listeningPorts() (ports []uint64) {
	listening := regexp.MustCompile(`:([0-9A-F]{4}) 0+:0000 0A `)
	for _, file := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(file) // Other systems have neither.
		for _, match := range listening.FindAllSubmatch(table, -1) {
			port, _ := strconv.ParseUint(string(match[1]), 16, 16) // It is four digits.
			ports = append(ports, port)
		}
	}
	return ports
}
