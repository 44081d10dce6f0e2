CREATE TABLE IF NOT EXISTS products (name text PRIMARY KEY, price numeric NOT NULL);
CREATE TABLE IF NOT EXISTS orders (id serial PRIMARY KEY, product text REFERENCES products, shipped boolean DEFAULT false);
INSERT INTO products VALUES ('kettle', 25), ('teapot', 18) ON CONFLICT DO NOTHING;
