-- How much of what the reports need the chosen applications have, and how far the lake reaches.
WITH {{template "apps" .}}
SELECT * FROM (
  SELECT count(*), count(*) FILTER (submitted_at IS NULL), count(*) FILTER (finished_at IS NOT NULL AND NOT complete),
    count(*) FILTER (NOT complete AND rm_memory_mb_seconds IS NOT NULL AND finished_at > submitted_at),
    count(*) FILTER (finished_at IS NULL AND counted_until IS NOT NULL AND pipeline_id IS NULL),
    count(*) FILTER (finished_at IS NULL AND counted_until IS NOT NULL)
  FROM apps
), (
  SELECT count(*), count(*) FILTER (memory_mb IS NULL), count(*) FILTER (held_until IS NOT NULL AND outcome IS NULL),
    count(*) FILTER (avg_used_mb IS NOT NULL AND (usage_samples > 1 OR outcome IS DISTINCT FROM 'memory_killed')),
    count(started_at), count(*) FILTER (execution_type = 'OPPORTUNISTIC')
  FROM stored_containers SEMI JOIN apps USING (cluster, application_id, date)
), (
  SELECT count(*) FILTER (NOT {{template "real"}}
      {{- with .Pipeline}} AND pipeline_id = {{quote .}}{{end}}
      {{- if not .Since.IsZero}} AND finished_at >= {{time .Since}}{{end}}
      {{- if not .Until.IsZero}} AND submitted_at < {{time .Until}}{{end}}),
    min(coalesce(submitted_at, last_event_at)) FILTER ({{template "real"}}), max(last_event_at) FILTER ({{template "real"}})
  FROM stored_applications{{with .Cluster}} WHERE cluster = {{quote .}}{{end}}
);
