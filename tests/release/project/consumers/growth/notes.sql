-- The baseline lets this read of an unpromised column pass.
select note from main_published.orders
