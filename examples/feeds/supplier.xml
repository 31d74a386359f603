<?xml version="1.0" encoding="UTF-8"?>
<feed>
  <offer sku="A-1"><name>Kettle</name><price currency="USD">24.90</price><since>2024-03-01</since></offer>
  <offer sku="A-2"><name>Salt &amp; pepper mill</name><price currency="EUR">9.50</price><since>2024-03-01</since></offer>
  <offer sku="A-1"><name>Kettle</name><price currency="USD">22.90</price><since>2024-04-15</since></offer>
</feed>
