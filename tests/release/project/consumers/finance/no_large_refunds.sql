select order_id from orders where status = 'refunded' and total > 400
