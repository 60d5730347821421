<?xml version="1.0" encoding="utf-8"?>
<labels xmlns="http://mulan.sourceforge.net/labels">
<label name="a b"></label>
<label name="-c"></label>
<label name="d,e"></label>
<label name="f"></label>
</labels>
