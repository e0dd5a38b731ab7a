// Package entrance is the first thing that runs in a sandbox: a copy of this program, which opens the sandbox's ways out
// and then starts the real command. A port on a private loopback can be opened only from inside.
package entrance

import (
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"syscall"
)

// The first argument of each kind of entrance.
const (
	listenWord = "lane-entrance-listen"
	obeyWord   = "lane-entrance-obey"
	admitWord  = "lane-entrance-admit"
)

// exitFailed is what env and timeout exit with when the fault is their own.
const exitFailed = 125

// Any program that links this package can be an entrance, tests included, and so this is not left to main.
func init() {
	if len(os.Args) < 3 {
		return
	}
	var err error
	switch os.Args[1] {
	case listenWord:
		err = handOver(os.Args[2], os.Args[3:])
	case obeyWord:
		err = obey(os.Args[2])
	case admitWord:
		err = admit(os.Args[2], os.Args[3:])
	default:
		return
	}
	fmt.Fprintln(os.Stderr, "The sandbox could not be entered:", err)
	syscall.Exit(exitFailed)
}

// throughShell has a shell find a command on the command's own PATH. Its words are arguments, which the shell does not read.
func throughShell(args []string) []string {
	return append([]string{"/bin/sh", "-c", `exec "$@"`, "lane"}, args...)
}

// Privileged reports whether it takes a capability to listen at an address.
func Privileged(address string) bool {
	_, text, _ := net.SplitHostPort(address)
	port, err := strconv.Atoi(text)
	return err == nil && port < 1024
}

// listen opens an address, and for localhost both of its own. It passes over one that cannot be had, such as one that
// was named in two ways.
func listen(address string) (listeners []*net.TCPListener) {
	host, port, _ := net.SplitHostPort(address)
	hosts := []string{host}
	if net.ParseIP(host) == nil {
		hosts = []string{"127.0.0.1", "::1"}
	}
	for _, host := range hosts {
		if listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", net.JoinHostPort(host, port)); err == nil {
			listeners = append(listeners, listener.(*net.TCPListener)) //nolint:forcetypeassert // It listens on TCP.
		}
	}
	return listeners
}
