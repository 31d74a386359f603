CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, tags text[]);
CREATE TABLE orders (id bigint PRIMARY KEY, customer int, net numeric(12,2), placed timestamptz DEFAULT now());
INSERT INTO customers VALUES (1, 'Ada', '{early,"pays late"}'), (2, 'Grace', NULL);
INSERT INTO orders (id, customer, net) SELECT n, 1 + n % 2, n * 9.95 FROM generate_series(1, 100000) n;
