package server

import "context"

// LaneUsers names the members whose lanes are using the server.
func (s *Server) LaneUsers(ctx context.Context) ([]string, error) { return s.store.LaneUsers(ctx) }
