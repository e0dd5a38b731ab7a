package entrance

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

// Orders are for srt, which lets in no open file and sets variables of its own. The entrance reads them from a file, and
// stays beside the command until that ends.
type Orders struct {
	Args, Env []string
	Dir       string
	// Relay lists the addresses to listen at. Each connection is passed on through the proxy at Proxy.
	Relay []string
	Proxy string
}

// Obeying is the command line with which this program carries out the orders in a file.
func Obeying(program, file string) []string { return []string{program, obeyWord, file} }

// obey returns only if it fails.
func obey(file string) error {
	var orders Orders
	content, err := os.ReadFile(file) //nolint:gosec // The lane wrote it.
	if err == nil {
		err = json.Unmarshal(content, &orders)
	}
	if err != nil {
		return err
	}
	for _, address := range orders.Relay {
		for _, listener := range listen(address) {
			go relay(listener, orders.Proxy, address)
		}
	}
	if len(orders.Relay) > 0 {
		awaitProxy(orders.Proxy)
	}
	return supervise(orders.Args, orders.Dir, orders.Env)
}

// supervise runs a command, and exits as that does. It returns only if it fails.
func supervise(args []string, dir string, env []string) error {
	// srt exits with 0 if its child is ended by one of these, and a check would then pass.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT)
	args = throughShell(args)
	//nolint:gosec // It is the command that the operator chose.
	command, err := os.StartProcess(args[0], args, &os.ProcAttr{Dir: dir, Env: env, Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}})
	if err != nil {
		return err
	}
	state, err := command.Wait()
	if err != nil {
		return err
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		syscall.Exit(128 + int(status.Signal()))
	}
	syscall.Exit(state.ExitCode())
	return nil
}

// awaitProxy waits for srt's own relay, which it starts beside the command and not before.
func awaitProxy(proxy string) {
	for start := time.Now(); time.Since(start) < 10*time.Second; time.Sleep(5 * time.Millisecond) {
		if conn, err := net.Dial("tcp", proxy); err == nil { //nolint:noctx // It is on loopback.
			_ = conn.Close()
			return
		}
	}
}

func relay(listener *net.TCPListener, proxy, address string) {
	for {
		client, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			if server, err := net.Dial("tcp", proxy); err == nil { //nolint:noctx // It is on loopback.
				defer server.Close()
				if tunnel(server, address) {
					Join(client, server)
				}
			}
		}()
	}
}

// tunnel asks a proxy for a connection. It reads a byte at a time, so as to take nothing that follows the answer.
func tunnel(proxy net.Conn, address string) bool {
	if _, err := fmt.Fprintf(proxy, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", address); err != nil {
		return false
	}
	answer := ""
	for next := make([]byte, 1); !strings.HasSuffix(answer, "\r\n\r\n"); answer += string(next) {
		if _, err := io.ReadFull(proxy, next); err != nil {
			return false
		}
	}
	return strings.HasPrefix(answer, "HTTP/1.1 200")
}

// Join passes data both ways between two connections, until both ways have ended.
func Join(one, other net.Conn) {
	pass := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(*net.TCPConn); ok && err == nil {
			_ = half.CloseWrite() // It may be closed already.
		} else {
			_ = to.Close()
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		pass(one, other)
	}()
	pass(other, one)
	<-done
}
