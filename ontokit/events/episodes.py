"""Join rows that overlap into episodes, as the claims and transfers of one hospital stay."""

from ontokit.events.reading.engines import Engine


def in_episodes(engine: Engine, rows: str, columns: list[str]) -> str:
    """Return a subquery of the dated rows, each with the first and last day of its episode.

    A row that starts on or before the `stop` of an earlier one joins its episode. `has_end` is
    false if a row of the episode has no `stop`.
    """
    patient = "PARTITION BY id ORDER BY start"
    episode = "OVER (PARTITION BY id, day)"
    episodes = engine.store(
        f"""
        WITH starts AS (
            SELECT id, start, max(coalesce(stop, start)) AS stop, count(stop) = count(*) AS has_end
            FROM {rows} AS r WHERE start IS NOT NULL GROUP BY id, start
        ), reached AS (
            SELECT *,
                max(stop) OVER ({patient} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reach
            FROM starts
        ), joined AS (
            SELECT *, max(CASE WHEN start <= reach THEN NULL ELSE start END) OVER ({patient}) AS day
            FROM reached
        )
        SELECT id, start, day, max(stop) {episode} AS last_day,
            bool_and(has_end) {episode} AS has_end
        FROM joined
        """,
        "Joining rows into episodes",
    )
    carried = ", ".join(f"r.{column}" for column in ["id", "start", "stop", *columns])
    return (
        f"(SELECT {carried}, s.day, s.last_day, s.has_end FROM {rows} AS r "
        f"JOIN {episodes} AS s ON s.id = r.id AND s.start = r.start)"
    )
