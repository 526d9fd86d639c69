-- An online game: 200,000 players, 3 million rounds, a million purchases and a million friendships per scale factor.
-- Keys are UUIDs or sparse integers, rows are in no order, activity is skewed, and many columns have NULLs.
CREATE MACRO uniform(i, salt) AS (hash(i, salt) % 1000000007)::DOUBLE / 1000000007;
CREATE MACRO one_of(i, salt, n) AS (hash(i, salt) % n::BIGINT)::BIGINT;
CREATE MACRO skewed(i, salt, n) AS floor(pow(uniform(i, salt), 2.5) * n)::BIGINT;
CREATE MACRO unless(i, salt, share, v) AS CASE WHEN uniform(i, salt) >= share THEN v END;
CREATE MACRO player(i) AS md5(i::VARCHAR)::UUID::VARCHAR;
CREATE MACRO profile(i) AS (hash(i, 'profile') >> 3)::BIGINT;
CREATE MACRO word(i, salt) AS ['red', 'swift', 'dark', 'iron', 'lucky', 'tiny', 'wolf', 'storm', 'pixel', 'ghost', 'noodle', 'ember', 'frost'][1 + one_of(i, salt, 13)];

CREATE TABLE countries AS
SELECT chr(65 + (i % 26)::INT) || chr(65 + (i // 26)::INT) AS country, 'Land of ' || word(i, 'a') || ' ' || i AS name,
       ['Africa', 'Americas', 'Asia', 'Europe', 'Oceania'][1 + one_of(i, 'c', 5)] AS continent, 0.05 + uniform(i, 'tax') / 5 AS tax
FROM range(180) t(i);

CREATE TABLE items AS
SELECT (hash(i, 'item') >> 44)::INT * 2000 + (i % 2000)::INT AS item, word(i, 'a') || ' ' || word(i, 'b') || ' no. ' || i AS title,
       ['skin', 'boost', 'pass', 'pet', 'emote', 'coins'][1 + one_of(i, 'kind', 6)] AS kind, unless(i, 'r', 0.3, 1 + one_of(i, 'rarity', 5)::INT) AS rarity, i AS n
FROM range(2000) t(i) ORDER BY hash(i);

CREATE TABLE players AS
SELECT player(i) AS player, profile(i) AS profile, word(i, 'a') || '_' || word(i, 'b') || one_of(i, 'n', 9999) AS nick,
       unless(i, 'e', 0.2, word(i, 'c') || '.' || i || '@' || word(i, 'd') || ['.example', '.test', '.invalid'][1 + i % 3]) AS email,
       unless(i, 'known', 0.03, chr(65 + (skewed(i, 'land', 180) % 26)::INT) || chr(65 + (skewed(i, 'land', 180) // 26)::INT)) AS country,
       DATE '2023-01-01' + one_of(i, 'joined', 730)::INT AS joined, unless(i, 'b', 0.4, 1960 + one_of(i, 'born', 52)::INT) AS born,
       800 + 1600 * uniform(i, 'rating') AS rating, uniform(i, 'banned') < 0.01 AS banned
FROM range((200000 * ${SF})::BIGINT) t(i) ORDER BY hash(i, 'order');

CREATE TABLE rounds AS
SELECT (hash(i // 6, 'match') >> 1)::BIGINT AS game, player(skewed(i, 'player', 200000 * ${SF})) AS player,
       TIMESTAMP '2025-01-01' + to_milliseconds(one_of(i // 6, 'at', 15552000000)) AS started,
       'arena/' || word(i // 6, 'm') || '-' || one_of(i // 6, 'map', 40) AS arena, ['duel', 'squad', 'squad', 'royale'][1 + one_of(i // 6, 'mode', 4)] AS ruleset,
       ['phone', 'phone', 'console', 'desktop', 'tablet'][1 + one_of(i, 'device', 5)] AS device, skewed(i, 'kills', 40)::INT AS kills,
       one_of(i, 'deaths', 12)::INT AS deaths, one_of(i, 'score', 100000)::INT AS score, uniform(i, 'won') < 0.4 AS won,
       30 + 1800 * pow(uniform(i, 'length'), 2) AS seconds, unless(i, 'p', 0.1, 8 + 300 * pow(uniform(i, 'ping'), 5)) AS ping,
       unless(i, 'said', 0.7, word(i, 's1') || ' ' || word(i, 's2') || ['! gg', ', well played', ' LAG again', ' see https://clips.example/' || md5(i::VARCHAR)[:8]][1 + one_of(i, 's3', 4)]) AS chat
FROM range((3000000 * ${SF})::BIGINT) t(i) ORDER BY hash(i, 'order');

CREATE TABLE purchases AS
SELECT 'R-' || upper(md5(i::VARCHAR || 'r')[:12]) AS receipt, profile(skewed(i, 'buyer', 150000 * ${SF})) AS profile, item,
       TIMESTAMP '2025-01-01' + to_seconds(one_of(i, 'at', 15552000)) AS paid, (0.99 + skewed(i, 'price', 100))::DECIMAL(9, 2) AS price,
       1 + skewed(i, 'units', 5)::INT AS units, unless(i, 'c', 0.85, uniform(i, 'coupon') / 2) AS coupon,
       '{"store":"' || word(i, 'store') || '","tries":' || 1 + skewed(i, 'tries', 4) || '}' AS details
FROM range((1000000 * ${SF})::BIGINT) t(i) JOIN items ON n = skewed(i, 'item', 2000) ORDER BY hash(i, 'order');

CREATE TABLE friends AS
SELECT * FROM (SELECT DISTINCT profile(one_of(i, 'a', 200000 * ${SF})) AS one, profile(one_of(i, 'a', 200000 * ${SF}) // 50 * 50 + one_of(i, 'b', 50)) AS other
               FROM range((1000000 * ${SF})::BIGINT) t(i)) WHERE one <> other ORDER BY hash(one, other);
