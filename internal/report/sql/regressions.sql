-- regressions: runs, finished or running, that took far longer or held far more
-- than the 20 good runs that had ended when they were submitted.
WITH {{template "apps" .}}, all_runs AS (
  -- History reaches back before the period.
  SELECT cluster, pipeline_id, run_id, min(submitted_at) AS submitted_at, max(coalesce(finished_at, counted_until)) AS ended_at,
    CASE WHEN bool_or(finished_at IS NULL) THEN 'RUNNING'
      WHEN bool_or(state = 'FAILED' OR final_status = 'FAILED') THEN 'FAILED'
      WHEN bool_or(state = 'KILLED' OR final_status = 'KILLED') THEN 'KILLED'
      WHEN bool_or(state = 'ABANDONED') THEN 'ABANDONED' ELSE 'FINISHED' END AS status,
    (epoch_ms(ended_at) - epoch_ms(min(submitted_at))) / 1000 AS seconds,
    sum(CASE WHEN complete THEN memory_mb_seconds ELSE coalesce(rm_memory_mb_seconds, memory_mb_seconds) END) / 1024 / 3600 AS gb_hours,
    arg_max(application_id, (submitted_at, application_id)) AS application_id
  FROM applications LEFT JOIN open_applications USING (cluster, application_id)
  WHERE (cluster, pipeline_id) IN (SELECT (cluster, pipeline_id) FROM apps) AND pipeline_id IS NOT NULL AND {{template "real"}}
  GROUP BY cluster, pipeline_id, run_id HAVING bool_and(submitted_at IS NOT NULL)
), baselines AS (
  -- Far outside means beyond all three of: a multiple of the median; five standard
  -- deviations, estimated robustly from the MAD; and a fifth above the 90th percentile.
  SELECT cluster, pipeline_id, ended_at, count(*) OVER recent AS earlier_runs,
    median(seconds) OVER recent AS median_seconds, median(gb_hours) OVER recent AS median_gb_hours,
    greatest(1.5 * median_seconds, median_seconds + 5 * 1.4826 * mad(seconds) OVER recent,
      1.2 * quantile_cont(seconds, 0.9) OVER recent, median_seconds + 60) AS slow_from,
    greatest(2 * median_gb_hours, median_gb_hours + 5 * 1.4826 * mad(gb_hours) OVER recent,
      1.2 * quantile_cont(gb_hours, 0.9) OVER recent, median_gb_hours + 1) AS costly_from
  FROM all_runs WHERE status = 'FINISHED'
  WINDOW recent AS (PARTITION BY cluster, pipeline_id ORDER BY ended_at, run_id ROWS 19 PRECEDING)
  QUALIFY row_number() OVER (PARTITION BY cluster, pipeline_id, ended_at ORDER BY run_id DESC) = 1
), judged AS (
  SELECT r.*, earlier_runs, median_seconds, median_gb_hours,
    seconds / nullif(median_seconds, 0) AS time_ratio, gb_hours / nullif(median_gb_hours, 0) AS memory_ratio,
    nullif(concat_ws(', ',
      CASE WHEN earlier_runs >= 5 AND seconds >= slow_from THEN 'slow' END,
      CASE WHEN earlier_runs >= 5 AND gb_hours >= costly_from THEN 'costly' END), '') AS finding
  FROM (FROM all_runs SEMI JOIN apps USING (cluster, pipeline_id, run_id)) r
  ASOF LEFT JOIN baselines b ON r.cluster = b.cluster AND r.pipeline_id = b.pipeline_id AND r.submitted_at > b.ended_at
)
SELECT pipeline_id, run_id, finding, status, submitted_at, round(seconds) AS seconds, round(median_seconds) AS median_seconds,
  round(time_ratio, 2) AS time_ratio, {{amount "gb_hours"}} AS gb_hours, {{amount "median_gb_hours"}} AS median_gb_hours,
  coalesce(earlier_runs, 0) AS earlier_runs, application_id, cluster
FROM judged{{if not .All}}
WHERE finding IS NOT NULL{{end}}
ORDER BY finding IS NULL, finding IS NOT NULL AND status = 'RUNNING' DESC, greatest(judged.time_ratio, memory_ratio) DESC NULLS LAST,
  submitted_at DESC, pipeline_id, run_id{{template "limit" .}}
