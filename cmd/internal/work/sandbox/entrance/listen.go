package entrance

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
)

// The entrance's files, after its three streams.
const laneFD, programFD = 3, 4

// Listening is for bubblewrap, which lets open files in. The entrance listens at each address and hands the listeners to
// the lane, so that nothing in the sandbox has to pass data on. It returns the words that go before the command, and the
// files that the command must be given, which the caller closes.
func Listening(addresses []string, serve func(address string, listener net.Listener)) (words []string, files []*os.File, err error) {
	program, err := os.Open("/proc/self/exe") // It opens even if an upgrade has replaced the file.
	if err != nil {
		return nil, nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, nil, errors.Join(err, program.Close())
	}
	go receive(ours, serve)
	return []string{fmt.Sprint("/proc/self/fd/", programFD), listenWord, strings.Join(addresses, ",")}, []*os.File{theirs, program}, nil
}

func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_SEQPACKET, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "lane"), os.NewFile(uintptr(fds[1]), "entrance")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil //nolint:forcetypeassert // It is a Unix socket.
}

// receive takes listeners until a message comes with none, which is before the command starts.
func receive(from *net.UnixConn, serve func(address string, listener net.Listener)) {
	defer from.Close()
	for address, control := make([]byte, 512), make([]byte, syscall.CmsgSpace(4)); ; {
		size, controlSize, _, _, err := from.ReadMsgUnix(address, control)
		if err != nil {
			return
		}
		messages, _ := syscall.ParseSocketControlMessage(control[:controlSize])
		if len(messages) == 0 {
			return
		}
		fds, _ := syscall.ParseUnixRights(&messages[0])
		for _, fd := range fds {
			file := os.NewFile(uintptr(fd), "listener")
			if listener, err := net.FileListener(file); err == nil {
				serve(string(address[:size]), listener)
			}
			_ = file.Close() // The listener has its own copy.
		}
	}
}

// handOver returns only if it fails.
func handOver(addresses string, command []string) error {
	syscall.CloseOnExec(laneFD)
	syscall.CloseOnExec(programFD)
	for address := range strings.SplitSeq(addresses, ",") {
		for _, listener := range listen(address) {
			if err := send(address, listener); err != nil {
				return err
			}
		}
	}
	if _, err := syscall.Write(laneFD, []byte("end")); err != nil {
		return err
	}
	args := throughShell(command)
	return syscall.Exec(args[0], args, os.Environ()) //nolint:gosec // It is the command that the operator chose.
}

func send(address string, listener *net.TCPListener) error {
	raw, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = raw.Control(func(fd uintptr) {
		sendErr = syscall.Sendmsg(laneFD, []byte(address), syscall.UnixRights(int(fd)), nil, 0)
	})
	return errors.Join(err, sendErr)
}
