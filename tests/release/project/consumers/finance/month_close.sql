select order_id, total from main_published.orders
