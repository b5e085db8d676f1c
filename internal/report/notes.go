package report

import (
	"context"

	"yarnscope/internal/query"
)

func (r *request) notes(context.Context, *query.DB, *Result) ([]string, error) { return nil, nil }
