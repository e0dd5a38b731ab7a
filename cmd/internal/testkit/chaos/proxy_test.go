package chaos

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// proxy is an address on loopback that leads to the primary, and whose connections can be cut or frozen.
type proxy struct {
	address string

	mu     sync.Mutex
	target string // empty refuses
	links  []*link
}

type link struct {
	near, far net.Conn
	frozen    atomic.Bool
}

func newProxy(t *testing.T, target string) *proxy {
	t.Helper()
	listener := listen(t)
	p := &proxy{address: listener.Addr().String(), target: target}
	t.Cleanup(func() {
		_ = listener.Close()
		p.point("")
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			p.mu.Lock()
			if far, err := new(net.Dialer).DialContext(t.Context(), "tcp", p.target); err != nil {
				_ = near.Close()
			} else {
				l := &link{near: near, far: far}
				p.links = append(p.links, l)
				go l.carry(near, far)
				go l.carry(far, near)
			}
			p.mu.Unlock()
		}
	}()
	return p
}

func (l *link) carry(from, to net.Conn) {
	defer l.close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err == nil && !l.frozen.Load() {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

func (l *link) close() {
	_ = l.near.Close()
	_ = l.far.Close()
}

// point cuts every connection, and sends new ones to target.
func (p *proxy) point(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.close()
	}
	p.links, p.target = nil, target
}

// freeze leaves the present connections open, but nothing more gets through them.
func (p *proxy) freeze() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.links {
		l.frozen.Store(true)
	}
}
