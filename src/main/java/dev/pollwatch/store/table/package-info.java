/** Each table's columns, declared once, and its rows. */
package dev.pollwatch.store.table;
