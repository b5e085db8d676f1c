-- waste: memory that was held and not used. Only containers with readings are
-- judged, and nothing is assumed about the others.
WITH {{template "apps" .}}, {{template "held" .}}, measured AS (
  -- The reading that comes with a memory kill is no sample of a container's life.
  SELECT *, avg_used_mb IS NOT NULL AND memory_mb IS NOT NULL
    AND (usage_samples > 1 OR outcome IS DISTINCT FROM 'memory_killed') AS sampled
  FROM held
), sizes AS (
  -- Like containers: one setting of one job asks for them all.
  SELECT {{.Key}}, is_am, memory_mb, count(*) AS containers, sum(hours) AS held_hours, sum(gb_hours) AS held_gb_hours,
    sum(hours) FILTER (sampled) AS sampled_hours,
    sum(avg_used_mb / 1024 * hours) FILTER (sampled) AS used,
    sum(greatest(memory_mb - avg_used_mb, 0) / 1024 * hours) FILTER (sampled) AS wasted,
    sum(gb_hours) FILTER (sampled) AS sampled_gb_hours,
    max(peak_used_mb) AS peak_mb,
    -- A fifth above the highest reading, in steps of 256 MB.
    greatest(ceil(peak_mb * 1.2 / 256), 1)::BIGINT * 256 AS enough_mb,
    -- Applications without a pipeline are unrelated, and no one size fits them.
    {{.Key}} IS NOT NULL AND sampled_hours > 0 AND enough_mb < memory_mb AND count(*) FILTER (outcome = 'memory_killed') = 0 AS can_shrink,
    mode(user_name) AS usual_user
  FROM measured GROUP BY {{.Key}}, is_am, memory_mb
)
SELECT {{.Key}},{{if or (eq .By "pipeline") (eq .By "application")}}
  CASE WHEN {{.Key}} IS NOT NULL THEN arg_max(usual_user, held_hours) END AS user_name,{{end}}
  {{amount "sum(held_gb_hours)"}} AS allocated_gb_hours,
  round(100 * sum(sampled_hours) / sum(held_hours), 1) AS sampled_percent,
  {{amount "sum(used)"}} AS used_gb_hours,
  {{amount "sum(wasted)"}} AS wasted_gb_hours,
  round(100 * sum(wasted) / nullif(sum(sampled_gb_hours), 0), 1) AS wasted_percent
  {{- with .GBHourPrice}},
  round(sum(wasted) * {{.}}, 2) AS wasted_cost{{end}}
  {{- if or (eq .By "pipeline") (eq .By "application")}},
  -- Of the size that wastes the most.
  arg_max(memory_mb, wasted) AS asked_mb,
  ceil(arg_max(peak_mb, wasted))::BIGINT AS peak_used_mb,
  arg_max_null(CASE WHEN can_shrink THEN enough_mb END, wasted) AS ask_instead_mb{{end}}
FROM sizes
GROUP BY {{.Key}} HAVING sum(held_hours) > 0
ORDER BY sum(wasted) DESC NULLS LAST, allocated_gb_hours DESC NULLS LAST, {{.Key}}{{template "limit" .}}
