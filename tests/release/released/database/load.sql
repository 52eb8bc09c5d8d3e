COPY covenant_notified FROM 'database/covenant_notified.csv' (FORMAT 'csv', allow_quoted_nulls false, quote '"', delimiter ',', header 1);
COPY covenant_results FROM 'database/covenant_results.csv' (FORMAT 'csv', allow_quoted_nulls false, quote '"', delimiter ',', header 1);
COPY main_covenant.orders_v1__accepted FROM 'database/main_covenant_orders_v___accepted.csv' (FORMAT 'csv', allow_quoted_nulls false, quote '"', delimiter ',', header 1);
COPY main_covenant.orders_v1__rejects FROM 'database/main_covenant_orders_v___rejects.csv' (FORMAT 'csv', allow_quoted_nulls false, quote '"', delimiter ',', header 1);
COPY raw.customers FROM 'database/raw_customers.csv' (FORMAT 'csv', allow_quoted_nulls false, quote '"', delimiter ',', header 1);
COPY raw.orders FROM 'database/raw_orders.csv' (FORMAT 'csv', allow_quoted_nulls false, quote '"', delimiter ',', header 1);
COPY raw.products FROM 'database/raw_products.csv' (FORMAT 'csv', allow_quoted_nulls false, quote '"', delimiter ',', header 1);
