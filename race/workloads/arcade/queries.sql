-- by-device
SELECT device, ruleset, count(*), sum(kills), avg(ping), max(score) - min(deaths), sum(CASE WHEN won THEN seconds ELSE 0 END) FROM rounds GROUP BY 1, 2 ORDER BY 1, 2;
-- leaderboard
SELECT player, sum(score) AS total, avg(seconds), count(ping) FROM rounds GROUP BY 1 ORDER BY total DESC, 1 LIMIT 25;
-- many-keys
SELECT count(*), max(c), sum(s) FROM (SELECT player, arena, device, kills, count(*) AS c, sum(seconds) AS s FROM rounds GROUP BY 1, 2, 3, 4) t;
-- closest-games
SELECT game, max(score) - min(score) AS gap, min(arena) FROM rounds GROUP BY 1 HAVING count(*) = 6 ORDER BY gap, 1 LIMIT 10;
-- daily-players
SELECT CAST(started AS DATE) AS d, count(DISTINCT player), count(*) FROM rounds GROUP BY 1 ORDER BY 1;
-- all-players
SELECT count(DISTINCT player), count(DISTINCT game), count(DISTINCT arena) FROM rounds;
-- spread
SELECT arena, median(seconds), stddev_samp(ping), corr(kills, score) FROM rounds GROUP BY 1 ORDER BY 1;
-- by-hour
SELECT date_trunc('hour', started) AS h, count(*) AS c, avg(ping) FROM rounds WHERE device IN ('phone', 'tablet') GROUP BY 1 ORDER BY c DESC, 1 LIMIT 24;
-- one-player
SELECT started, arena, score FROM rounds WHERE player = 'c4ca4238-a0b9-2382-0dcc-509a6f75849b' AND kills > 30 ORDER BY started, score, arena LIMIT 20;
-- laggy
SELECT device, count(*), avg(ping) FROM rounds WHERE lower(chat) LIKE '%lag%' GROUP BY 1 ORDER BY 1;
-- links
SELECT substr(regexp_extract(chat, 'https://[a-z.]+/([0-9a-f]+)', 1), 1, 2) AS clip, count(*) FROM rounds WHERE chat LIKE '%https://%' GROUP BY 1 ORDER BY 1;
-- domains
SELECT split_part(email, '@', 2) AS host, count(*), avg(length(nick)), min(upper(nick)) FROM players WHERE email IS NOT NULL GROUP BY 1 ORDER BY 1;
-- first-words
SELECT chat, player FROM rounds WHERE chat IS NOT NULL ORDER BY chat DESC, player LIMIT 10;
-- continents
SELECT c.continent, year(p.joined), count(*), avg(r.score), sum(r.seconds) FROM rounds r JOIN players p ON r.player = p.player JOIN countries c ON p.country = c.country WHERE NOT p.banned GROUP BY 1, 2 ORDER BY 1, 2;
-- takings
SELECT c.name, i.kind, sum(u.price * u.units) AS gross, sum(u.units * (1 - coalesce(u.coupon, 0)) * c.tax) FROM purchases u JOIN items i ON u.item = i.item JOIN players p ON u.profile = p.profile JOIN countries c ON p.country = c.country WHERE c.continent = 'Europe' AND i.rarity >= 3 GROUP BY 1, 2 ORDER BY gross DESC, 1, 2 LIMIT 30;
-- odd-one
SELECT min(p.nick), min(i.title), min(r.arena) FROM players p, purchases u, items i, rounds r, countries c WHERE p.profile = u.profile AND u.item = i.item AND r.player = p.player AND c.country = p.country AND i.title LIKE '%ghost%' AND p.nick LIKE 'wolf%' AND p.born BETWEEN 1990 AND 1995 AND r.kills > 20 AND c.continent <> 'Asia';
-- pay-to-win
SELECT CASE WHEN s.spent IS NULL THEN 'none' WHEN s.spent < 200 THEN 'some' ELSE 'much' END AS tier, count(*), avg(w.wins / w.played) FROM players p JOIN (SELECT player, count(*) AS played, sum(CASE WHEN won THEN 1 ELSE 0 END) AS wins FROM rounds GROUP BY 1) w ON w.player = p.player LEFT JOIN (SELECT profile, sum(price * units) AS spent FROM purchases GROUP BY 1) s ON s.profile = p.profile GROUP BY 1 ORDER BY 1;
-- rivals
SELECT a.device, b.device, count(*), avg(a.score - b.score) FROM rounds a JOIN rounds b ON a.game = b.game AND a.score > b.score WHERE a.ruleset = 'duel' GROUP BY 1, 2 ORDER BY 1, 2;
-- triangles
SELECT count(*) FROM friends a JOIN friends b ON a.other = b.one JOIN friends c ON b.other = c.one AND c.other = a.one;
-- mutual
SELECT count(*) FROM friends a WHERE EXISTS (SELECT 1 FROM friends b WHERE b.one = a.other AND b.other = a.one);
-- idle
SELECT country, count(*) AS c FROM players WHERE player NOT IN (SELECT player FROM rounds WHERE started >= TIMESTAMP '2025-06-01 00:00:00') AND profile IN (SELECT profile FROM purchases) GROUP BY 1 ORDER BY c DESC, coalesce(country, '') LIMIT 10;
-- both-sides
SELECT count(*), count(a.d), count(b.d), sum(coalesce(a.c, 0) * coalesce(b.c, 0)) FROM (SELECT profile, CAST(paid AS DATE) AS d, count(*) AS c FROM purchases WHERE units = 1 GROUP BY 1, 2) a FULL JOIN (SELECT profile, CAST(paid AS DATE) AS d, count(*) AS c FROM purchases WHERE units > 1 GROUP BY 1, 2) b ON a.profile = b.profile AND a.d = b.d;
-- retention
WITH firsts AS (SELECT player, min(month(started)) AS m FROM rounds WHERE won GROUP BY 1) SELECT f.m, month(r.started) - f.m AS later, count(DISTINCT r.player) FROM rounds r JOIN firsts f ON r.player = f.player WHERE month(r.started) >= f.m GROUP BY 1, 2 ORDER BY 1, 2;
-- best-two
SELECT count(*), sum(score) FROM (SELECT score, row_number() OVER (PARTITION BY game ORDER BY score DESC) AS n FROM rounds) t WHERE n <= 2;
-- streaks
SELECT count(*) FROM (SELECT started, lag(started) OVER (PARTITION BY player ORDER BY started) AS earlier FROM rounds) t WHERE started < earlier + INTERVAL 1 HOUR;
-- form
SELECT max(recent), avg(recent) FROM (SELECT avg(units) OVER (PARTITION BY item ORDER BY paid, receipt ROWS BETWEEN 9 PRECEDING AND CURRENT ROW) AS recent FROM purchases) t;
-- deciles
SELECT tenth, count(*), min(seconds), max(seconds) FROM (SELECT seconds, ntile(10) OVER (ORDER BY seconds) AS tenth FROM rounds) t GROUP BY 1 ORDER BY 1;
-- share
SELECT count(*) FROM (SELECT score / sum(score) OVER (PARTITION BY game) AS part FROM rounds) t WHERE part > 0.45;
-- cube
SELECT device, ruleset, won, count(*), sum(score), avg(seconds) FROM rounds GROUP BY CUBE (device, ruleset, won);
-- repeated
SELECT count(*) FROM (SELECT DISTINCT profile, item, details FROM purchases) t;
-- everyone
SELECT count(*) FROM (SELECT one FROM friends UNION SELECT other FROM friends UNION SELECT profile FROM purchases) t;
-- deep-page
SELECT receipt, paid, price FROM purchases ORDER BY price DESC, receipt LIMIT 20 OFFSET 200000;
