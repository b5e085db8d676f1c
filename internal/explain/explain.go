package explain

import (
	"context"

	"yarnscope/internal/query"
)

// Explain tells the story of id.
func Explain(_ context.Context, _ *query.DB, id string) (*Story, error) {
	return nil, &NotFoundError{ID: id}
}
