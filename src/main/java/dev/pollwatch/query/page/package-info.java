/** What the site and the one-file page show, part by part. Their scripts only draw it. */
package dev.pollwatch.query.page;
